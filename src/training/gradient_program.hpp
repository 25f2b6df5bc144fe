#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/sparse_rows.hpp"
#include "mixden/execution.hpp"
#include "runtime/executor.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/threads.hpp"
#include "state/walk.hpp"

namespace mixden {
class Cluster;
}

namespace mixden::detail {

class GradientSum;

/// A compiled loss with its gradients, and the results of its last batch.
class GradientProgram {
 public:
  struct Item {
    std::string path;
    Parameter parameter;
    /// The gradient by the whole parameter. Valid after a run.
    const void* gradient;
    /// The gradient's rows that are not 0, if the loss only looks up rows of the parameter. Otherwise null.
    const SparseRows* sparse = nullptr;
    /// The sum of the gradient's squares, which may have overflowed. Null if the run has not worked it out.
    const double* squares = nullptr;
    /// The member of an ensemble that the parameter belongs to.
    std::size_t member = 0;

    /// The gradient's values: only the sparse rows if it is sparse, else all.
    const void* values() const { return sparse ? sparse->values() : gradient; }
    std::size_t size() const { return sparse ? sparse->size() : parameter.size(); }
  };

  /// The trainable parameters that the loss depends on, in the order of their paths. A change in the list makes a new
  /// object, so an optimizer can cache by the pointer.
  using Items = std::shared_ptr<const std::vector<Item>>;

  /// `terms[0]` is each row's loss. The others are only measured.
  ///
  /// An ensemble gives the terms of each of its `members` too. `run` then computes those, in parallel, and reports
  /// their mean; `terms` serve only `measure`.
  GradientProgram(const Module& module, std::vector<Tensor> inputs, std::vector<Tensor> terms, Execution execution,
                  const std::vector<std::vector<Tensor>>& members = {});

  /// From now on, `run` adds up the results of all ranks.
  void distribute(Cluster& cluster);
  Cluster* cluster() const { return cluster_; }

  /// Computes the loss and gradients. `batch` is this rank's part of one of `rows` rows. Throws NumericError, with the
  /// cause, if the loss or a gradient is not finite.
  void run(const Batch& batch, std::size_t rows);
  /// Adds each term's sum over the rows to `sums`, as in inference and without gradients.
  void measure(const Batch& batch, std::vector<double>& sums);

  /// The last `run`'s mean loss with the penalty, and its sum of a term over the rows.
  double loss() const { return loss_; }
  double sum(std::size_t term) const { return sums_[term]; }
  /// The penalty at the last `run` or `measure`.
  double penalty() const { return penalty_value_; }

  const Module& module() const { return module_; }
  const std::vector<Tensor>& inputs() const { return inputs_; }
  const Items& items() const;
  /// Cuts each item into parts and calls `job(index, part)` for each, on the thread whose cache holds that part.
  /// `items` may be a subset of `items()`.
  template <class Job>
  void for_parts(const std::vector<Item>& items, const Job& job) const {
    const auto run = [&](std::size_t member, int /*worker*/) {
      std::size_t elements = 0;
      for (const Item& item : items) elements += item.member == member ? item.size() : 0;
      (members_.empty() ? trainer_ : members_[member]->trainer_)
          ->threads()
          .for_parts(elements, [&](Threads::Part part) {
            // Squares and averages of small gradients are subnormal numbers, which are slow.
            const FloatMode mode(true);
            for (std::size_t k = 0; k < items.size(); ++k) {
              if (items[k].member == member) job(k, part);
            }
          });
    };
    members_.empty() ? run(0, 0) : member_threads_->for_each(members_.size(), run);
  }
  bool has_noise() const { return has_noise_; }
  /// A digest of the traced loss. It does not depend on the parameters' values.
  std::uint64_t fingerprint() const;

 private:
  struct Used {
    std::string path;
    Parameter parameter;
    bool was_trainable = false;
  };

  void compile();
  void divide_penalty(int ranks);
  void run_alone(const Batch& batch, std::size_t rows);
  void run_members(const Batch& batch, std::size_t rows);
  void gather_items();
  void sum_squares();
  [[noreturn]] void blame_loss(const Batch& batch, bool training) const;

  const Module& module_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> terms_;
  Execution execution_;
  std::vector<Used> used_;
  Tensor penalty_ = 0.0;
  /// 1 / rows.
  Parameter share_;
  std::unique_ptr<Executor> trainer_;
  std::unique_ptr<Executor> measurer_;
  std::vector<std::unique_ptr<GradientProgram>> members_;
  std::shared_ptr<Threads> member_threads_;
  /// The members' lists from which `items_` was gathered, to notice when one changes.
  std::vector<Items> member_items_;
  Items items_;
  /// Sums of squares: of each item's gradient, and of each grain of that gradient.
  std::vector<double> squares_;
  std::vector<std::vector<double>> grain_squares_;
  bool has_noise_ = false;
  Cluster* cluster_ = nullptr;
  std::shared_ptr<GradientSum> gradient_sum_;
  /// Each rank adds 1 / ranks of the penalty's gradient, so that the sum over ranks has it once.
  int ranks_ = 1;
  std::vector<double> sums_;
  double loss_ = 0;
  double penalty_value_ = 0;
};

}  // namespace mixden::detail
