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
/// And what `calibrate` leaves.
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

  /// Throws, and names the parts that can be called, if there is none.
  const Signature& function() const;

  std::optional<Signature> signature;
  /// Its own entries and children, by their paths from here. A loaded file's modules are all owned together, since
  /// they may form cycles, and these handles then own nothing.
  Entries entries;
  PathMap<Layer> children;
  PathMap<Store> stores;

  /// What the last `fit` left.
  Store training;
  Store calibration;
  /// While `fit` runs, gives its present state.
  std::function<Entries()> live_training;

  /// Compiled on first use.
  struct Programs {
    std::mutex mutex;
    Execution execution;
    std::shared_ptr<const Program> outputs;
    std::shared_ptr<const Program> log_prob;
    /// The inputs that stand for its targets. They never change once they are set.
    std::vector<Tensor> targets;
  } programs;
};

/// The input that stands for a table of targets. If the model's inputs, with the tables `x`, are sequences, so is it.
Tensor target_for(const std::vector<Tensor>& inputs, const Feeds& x, const Rows& table, const std::string& name);

/// A feed for each input. Throws if the tables do not fit the inputs, or differ in their rows.
/// `role` is "input" or "target". The tables of sequences must agree in their steps too.
class NamedFeeds {
 public:
  void add(const std::vector<Tensor>& inputs, const Feeds& tables, std::string_view role,
           Feed::Accept accept = Feed::Accept::finite);
  const std::vector<Feed>& feeds() const { return feeds_; }
  std::size_t rows() const { return feeds_.empty() ? 0 : feeds_[0].table.rows(); }
  /// 0 if there are no sequences.
  int steps() const { return steps_; }

 private:
  std::vector<Feed> feeds_;
  std::vector<std::unique_ptr<std::string>> names_;
  int steps_ = 0;
};

/// Throws DataError unless the table has a sealed input's width, and each row ends in the seal.
void check_seal(const Rows& table, int width);

}  // namespace mixden::detail
