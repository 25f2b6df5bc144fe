#pragma once

#include <functional>
#include <map>

#include "core/json.hpp"
#include "data/column_code.hpp"

namespace mixden::detail {

/// Shows every block of a table to a visitor, in order. It can be called again.
using Pass = std::function<void(const std::function<void(const Table&)>& visit)>;

/// The unusual cells that encoding met, by column name.
using Tally = std::map<std::string, Oddities>;

/// From a table to a model's inputs and targets.
struct Encoder {
  struct Request {
    std::vector<std::string> targets{};
    /// If empty: every column that is neither a target nor ignored, and that can tell a model something.
    std::vector<std::string> features{};
    std::vector<std::string> ignore{};
    /// Columns of categories or classes, whatever they look like.
    std::vector<std::string> categorical{};
    /// Features that must be there, as numbers.
    std::vector<std::string> required{};
    /// Rows outside the table that the model must be able to score. They give only the names of classes.
    const Table* held_out = nullptr;
    /// Usual marks of a missing cell that are categories or classes.
    std::vector<std::string> not_missing{};
  };

  struct LeftOut {
    std::string name;
    std::string reason;
  };

  /// Features that the user named keep their order. Others are sorted by name, so that the order of a file's columns
  /// and the case of its header do not change the model.
  std::vector<ColumnCode> features;
  std::vector<ColumnCode> targets;
  std::vector<LeftOut> left_out{};
  /// The options that the training table was read with. If they name a decimal mark, `separator` is the one that the
  /// reader found.
  ReadOptions told{};
  /// The revision of the rules by which the encoder was learnt; docs/format.md says how 0 differs.
  int revision = 1;
  /// Whether the features were sorted into another order than the file's, so that a user may have either in mind.
  bool is_reordered = false;
  /// Whether the inputs end in the seal, so that the model refuses bare numbers.
  bool is_sealed = false;

  static Encoder learn(const Request& request, const Pass& pass);
  /// Takes finite numbers as they are, for a model that was trained elsewhere.
  static Encoder plain(const std::vector<std::string>& features, const std::vector<std::string>& targets);

  /// The number of inputs, the seal included.
  int width() const;
  /// The index of a feature's first input.
  int input_of(const std::string& name) const;
  std::vector<std::string> feature_names() const;

  /// Encodes the features as a per-row float64 tensor. Throws DataError, with the place, for a cell of the wrong kind.
  Tensor inputs(const Table& table, Tally* tally = nullptr) const;
  /// Likewise for the targets. A class becomes its index, and a missing target NaN.
  Tensor outputs(const Table& table, Tally* tally = nullptr) const;

  /// A line for each column, and one for what the reader was told.
  std::vector<std::string> describe(bool with_left_out = true) const;
  std::vector<std::string> describe_left_out() const;
  /// Notices about categories that differ only in their spelling.
  std::vector<std::string> notes() const;
  /// Notices about missing cells, unseen categories and values out of range.
  std::vector<std::string> notes(const Tally& tally) const;

  Json to_json() const;
  /// Throws DataError if the JSON is damaged.
  static Encoder from_json(const Json& json);
};

}  // namespace mixden::detail
