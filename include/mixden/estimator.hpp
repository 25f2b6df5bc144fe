#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "mixden/callback.hpp"
#include "mixden/table.hpp"

namespace mixden {

struct EstimatorOptions {
  std::vector<std::string> targets{};
  /// If empty: every column that is neither a target nor ignored.
  std::vector<std::string> features{};
  std::vector<std::string> ignore{};
  /// docs/distributions.md lists the names.
  std::string family = "normal";
  int components = 5;
  std::vector<int> hidden{64, 64};
  /// The most epochs; training stops sooner when the validation loss stalls. 0 chooses by the number of rows.
  int epochs = 0;
  /// 0 chooses by the number of rows.
  int batch_size = 0;
  double learning_rate = 3e-3;
  /// Tables of fewer than 20 rows are not split.
  double validation_split = 0.1;
  bool validate_on_tail = false;
  std::uint64_t seed = 0;
  /// For the binomial family: a number, or the name of a column, which then is also a feature.
  std::string trials{};
};

/// What belongs to one call of `fit`, and is not saved.
struct EstimatorRun {
  /// They come after the estimator's own.
  std::vector<AnyCallback> callbacks{};
  /// A file that a callback saved the model to. The run goes on from there, to the same bits.
  std::filesystem::path resume_from{};
  std::optional<bool> progress{};
  int threads = 0;
};

/// From a table to a fitted model: standardisation, network, training recipe and callbacks in one object, which can
/// be copied, saved and loaded. `mixden fit` is this class.
///
///     md::Estimator estimator({.targets = {"speed"}});
///     estimator.fit(md::read_table("lane.csv"));
///     estimator.predict(md::read_table("new.csv")).quantile(0.95);
class Estimator {
 public:
  explicit Estimator(EstimatorOptions options, std::vector<AnyCallback> callbacks = {});
  /// A copy has a model and callbacks of its own.
  Estimator(const Estimator& other);
  Estimator(Estimator&&) = default;
  Estimator& operator=(Estimator other);

  /// Builds and trains a new model. If that fails, the estimator keeps the one it had.
  History fit(const Table& table, const EstimatorRun& run = {});
  /// Trains on all rows for some epochs more, with the optimizer and the standardisation as they are.
  History partial_fit(const Table& table, int epochs = 1, const EstimatorRun& run = {});
  /// What the user should know of the last fit.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Columns are matched by name. The distribution is in the targets' own units; for one target it is scalar.
  Distribution predict(const Table& table) const;
  Tensor log_prob(const Table& table) const;
  /// The mean log-likelihood.
  double score(const Table& table) const;

  /// Once fitted, `features` lists the columns that were used.
  const EstimatorOptions& options() const { return options_; }
  const Model& model() const;
  const std::vector<AnyCallback>& callbacks() const { return callbacks_; }

  /// `mixden::load` opens the file too, as a plain model.
  void save(const std::filesystem::path& path) const;
  /// The library's callbacks come back as they were. The state of your own is carried along unread.
  static Estimator load(const std::filesystem::path& path);
  /// As `load`, but the saved state goes to the callbacks that this estimator has.
  void restore(const std::filesystem::path& path);

 private:
  EstimatorOptions options_;
  std::vector<AnyCallback> callbacks_;
  std::optional<Model> model_;
  std::vector<std::string> warnings_;
  /// If not, another `fit` chooses them anew.
  bool features_were_given_;
};

}  // namespace mixden
