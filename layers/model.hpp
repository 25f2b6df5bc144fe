#pragma once

#include <mutex>
#include <optional>

#include "layers/layer.hpp"
#include "mixden/model.hpp"
#include "runtime/program.hpp"
#include "state/store.hpp"

namespace mixden::detail {

/// The child under which a model keeps what `fit` leaves.
inline constexpr std::string_view training_name = ".training";
/// The child under which a model keeps what `calibrate` leaves.
inline constexpr std::string_view calibration_name = ".conformal";

/// A traced function.
struct Signature {
  std::vector<Tensor> inputs;
  Outputs outputs;
  /// For the summary: the layers in the order of their first calls, each with its output in words.
  std::vector<std::pair<std::string, std::string>> layers;
};

/// Throws unless `inputs` are distinct Inputs, and the only data that a sorted graph reads.
void check_leaves(const std::vector<Tensor>& inputs, const std::vector<Tensor>& graph);

/// A model that was built, or any module that was loaded.
class ModelImpl final : public LayerBase {
 public:
  using LayerBase::LayerBase;

  Outputs call(const std::vector<Tensor>& inputs) override;
  void track(Tracker& tracker) override;

  /// The signature. If there is none, throws an ArgumentError that names the parts which can be called.
  const Signature& function() const;

  std::optional<Signature> signature;
  /// The module's own entries and children, by relative path. The modules of a loaded file may form cycles, so they
  /// have one common owner, and the handles in `children` then own nothing.
  Entries entries;
  PathMap<Layer> children;
  PathMap<Store> stores;

  /// What the last `fit` left.
  Store training;
  Store calibration;
  /// Set only while `fit` runs: gives the run's present state, so that a callback can save it.
  std::function<Entries()> live_training;

  /// Compiled on first use.
  struct Programs {
    std::mutex mutex;
    Execution execution;
    std::shared_ptr<const Program> outputs;
    std::shared_ptr<const Program> log_prob;
    /// The inputs that stand for the targets of `log_prob`. They never change once set, so reading needs no lock.
    std::vector<Tensor> targets;
  } programs;
};

/// The input that stands for a table of targets. It is a sequence if the model's `inputs` are, with as many steps as
/// their tables `x` have.
Tensor target_for(const std::vector<Tensor>& inputs, const Feeds& x, const Rows& table, const std::string& name);

/// Pairs tables with inputs, and owns the names that error messages give them. `add` throws if the tables do not fit
/// the inputs, or differ in their rows or steps. `role` is a word such as "input" or "target".
class NamedFeeds {
 public:
  void add(const std::vector<Tensor>& inputs, const Feeds& tables, std::string_view role,
           Feed::Accept accept = Feed::Accept::finite);
  const std::vector<Feed>& feeds() const { return feeds_; }
  std::size_t rows() const { return feeds_.empty() ? 0 : feeds_[0].table.rows(); }
  /// The number of steps in a row, or 0 if no input is a sequence.
  int steps() const { return steps_; }

 private:
  std::vector<Feed> feeds_;
  std::vector<std::unique_ptr<std::string>> names_;
  int steps_ = 0;
};

/// Throws DataError unless the table has a sealed input's width, and each row ends in the seal.
void check_seal(const Rows& table, int width);

}  // namespace mixden::detail
