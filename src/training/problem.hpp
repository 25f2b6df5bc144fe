#pragma once

#include <memory>
#include <string>
#include <vector>

#include "layers/model.hpp"
#include "mixden/fit.hpp"
#include "training/dataset.hpp"
#include "training/drawn_rows.hpp"
#include "training/gradient_program.hpp"
#include "training/position.hpp"

namespace mixden::detail {

/// What `fit` works on: a model's compiled loss and the checked tables. It holds no position in them.
class Problem {
 public:
  /// If there is a source, `first` is its first block.
  Problem(const Model& model, const RowBlock& first, RowSource* source, const FitOptions& options);
  /// `rows` must outlive the problem.
  Problem(const Model& model, const DrawnRows& rows, const FitOptions& options);

  /// The names in the history of the loss and of its terms, where it has several.
  const std::vector<std::string>& series() const { return series_; }
  std::size_t training_rows() const { return data_->split().training_rows(); }
  std::int64_t batches() const { return static_cast<std::int64_t>((training_rows() + batch_size_ - 1) / batch_size_); }
  bool validates() const { return validation_rows_ > 0; }

  /// Computes a batch's gradients, and adds each series' sum over the batch's rows to `sums`.
  Gradients run_batch(std::int64_t epoch, std::int64_t batch, std::int64_t step, std::vector<double>& sums);
  /// The mean of each series over the validation rows.
  std::vector<double> validate();

  const RunIdentity& identity() const { return identity_; }

 private:
  void trace(const Model& model, const Feeds& x, const Feeds& y, const FitOptions& options);
  /// The loss, and then its terms if it has several.
  std::vector<Tensor> trace_terms(const std::vector<Loss::Term>& parts, const Outputs& outputs) const;
  /// Checks the tables, and gives their feeds. `named` owns the feeds' names, so it must outlive them.
  std::vector<Feed> take(const RowBlock& tables, NamedFeeds& named, std::string_view role) const;
  std::unique_ptr<Dataset> take_all(const RowBlock& first, RowSource& source, const FitOptions& options);
  /// Makes the mean of the sample weights 1 among the training rows, and among the validation rows.
  void scale_weights();
  /// Gives each head that is new its target's units.
  void settle_units(const Model& model, const Loss& loss);
  RunIdentity identify(const FitOptions& options) const;

  std::size_t batch_size_;
  std::uint64_t seed_;
  Cluster* cluster_;
  bool is_weighted_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> targets_;
  std::vector<Feed::Accept> accepts_;
  Tensor weight_;
  Parameter weight_scale_ = Parameter::buffer(1.0, float64);
  std::vector<std::string> series_{"loss"};
  std::shared_ptr<GradientProgram> program_;

  NamedFeeds named_training_;
  NamedFeeds named_validation_;
  std::unique_ptr<Dataset> data_;
  /// Set only if the options give tables to validate on.
  std::unique_ptr<Dataset> validation_data_;
  double training_scale_ = 1;
  double validation_scale_ = 1;
  std::size_t validation_rows_ = 0;
  RunIdentity identity_;
  Selection selection_;
};

}  // namespace mixden::detail
