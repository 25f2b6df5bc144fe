#pragma once

#include <optional>

#include "state/store.hpp"
#include "training/gradient_program.hpp"

namespace mixden::detail {

/// A moving average of a model's weights. Either the model holds the raw weights and this the average, or the reverse.
///
/// A step moves few rows of a large table, and the average of a row that stands still has a closed form. So such a row
/// is brought up to date only when it is about to move, or to be shown.
class WeightAverage final : public Module {
 public:
  WeightAverage(const Module& model, double decay);

  /// Call these around each step of the optimizer, with the raw weights in the model.
  void before_step(const GradientProgram::Items& items);
  void after_step(const GradientProgram& program);
  /// Puts the average, or the raw weights, into the model.
  void show(bool average);

  void track(Tracker& tracker) override;

 private:
  struct Pair {
    std::string path;
    Parameter weights;
    /// Whichever of the average and the raw weights the model does not hold.
    Parameter other;
    /// For a table: how many steps each row's average has seen. Empty until a step moves only some rows.
    Parameter seen{};
    /// The rows that the present step moves. Null for all.
    const SparseRows* moving = nullptr;
    bool is_item = false;
  };

  std::vector<Pair>& pairs();
  void bind(const GradientProgram::Items& items);
  /// The share of an average that survives the steps from `first` up to `end`.
  double retention(double first, double end) const;
  /// Brings the average of these rows of a table (all rows, if null) up to step `steps`. The rows' weights have not
  /// moved since they were last brought up to date.
  void catch_up(const Pair& pair, const SparseRows* rows, std::int64_t steps) const;

  const Module& model_;
  double decay_;
  std::int64_t updates_ = 0;
  bool is_shown_ = false;
  Store others_;
  Store seen_;
  std::vector<Pair> pairs_;
  GradientProgram::Items items_;
  /// The pair of each of `items_`.
  std::vector<const Pair*> pair_of_item_;
};

}  // namespace mixden::detail
