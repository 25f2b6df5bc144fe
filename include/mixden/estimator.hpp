#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mixden/callback.hpp"
#include "mixden/estimator_options.hpp"
#include "mixden/evaluation.hpp"
#include "mixden/notice.hpp"
#include "mixden/table.hpp"

namespace mixden {

class Cluster;
struct SideColumns;

namespace detail {
class Schema;
}

/// Settings that an estimator tried or used.
struct Candidate {
  std::string family;
  int components = 0;
  double dropout = 0;
  /// Over the whole run, decay alone would shrink each weight by exp(−decay).
  double decay = 0;
  /// Whether the network also sees learnt sines of each feature. Only models saved by release 1.0 have them.
  bool periodic = false;
  /// The factor on each component's spread that suited held-out rows best.
  double widening = 1;
  /// The NLL of the trial fits on held-out rows. NaN if these settings were not tried, and ∞ if a fit failed.
  double nll = NAN;
  /// The standard error of the difference between `nll` and that of the chosen candidate.
  double nll_error = 0;
  /// The length of the run. It is 0 in models saved by release 1.0.
  int epochs = 0;
  /// See EstimatorOptions::joint.
  std::string joint = "mixture";
  /// Whether the head also reads the numbers among the features, past the hidden layers.
  bool shortcut = false;
};

/// What belongs to one call of `fit`, and is not saved.
struct EstimatorRun {
  /// Callbacks for this call alone. They are called after the estimator's own.
  std::vector<AnyCallback> callbacks{};
  /// A file that a callback saved the model to. The run goes on from there, to the same bits.
  std::filesystem::path resume_from{};
  /// Whether to report what is being done: to `notify`, or else on standard error.
  bool progress = false;
  /// 0 is all cores.
  int threads = 0;
  /// Rows to validate on, in place of a share of the training table.
  const Table* validation = nullptr;
  /// Is told how each column was understood, what was left out or filled in, and the warnings.
  Notify notify{};
  /// Rows that need more than this are kept in temporary files, and shuffled in windows of this size, or of 200 rows.
  std::size_t memory_bytes = std::size_t{32} << 20U;
  /// The processes to train with. Every rank passes the whole table, and trains on its share of the rows.
  Cluster* cluster = nullptr;
};

/// From a table to a fitted model: the encoding of the columns, the network, the training recipe and the callbacks in
/// one object, which can be copied, saved and loaded. `mixden fit` is this class. Before a fit, every call that needs
/// the model throws ArgumentError. A wrong option is an ArgumentError too, and an unusable column or cell is a
/// DataError that names its place.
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

  /// Wraps a model that takes these features, in the order of its inputs, and predicts a distribution over these
  /// targets.
  static Estimator from_model(const Model& model, std::vector<std::string> features, std::vector<std::string> targets);

  /// Chooses settings by trial fits, and trains a new model. If that fails, the estimator keeps its earlier model.
  History fit(const Table& table, const EstimatorRun& run = {});
  /// Reads the source once, in memory that does not grow with its rows.
  History fit(TableSource& source, const EstimatorRun& run = {});
  /// Trains on all rows for some more epochs, with the optimizer and the encoding as they are. An estimator without a
  /// model starts one, without trial fits. A conformal calibration lapses. After an error, the model keeps the steps
  /// that it had taken.
  History partial_fit(const Table& table, int epochs = 1, const EstimatorRun& run = {});
  /// The warnings of the last fit. Those about the data and the model are saved with it; those about callbacks are not.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// The model's settings. Throws ArgumentError after `from_model`.
  Candidate chosen() const;
  /// All settings that trial fits compared, in the order in which they were tried.
  std::vector<Candidate> candidates() const;

  /// The functions of mixden/conformal.hpp, for tables. Calibrate on rows that the model was not trained on, and that
  /// are not censored.
  void calibrate(const Table& table);
  Bounds conformal_interval(const Table& table, double level) const;
  std::vector<std::vector<Interval>> conformal_region(const Table& table, double level, int target = 0) const;

  /// A line for each column, which says how it is encoded or why it was left out.
  std::vector<std::string> describe_columns() const;
  /// The labels of a target's classes, whose indices the distribution is over. Empty for a target of numbers.
  const std::vector<std::string>& classes(std::size_t target = 0) const;
  /// Lines that describe the table's missing cells, unseen categories and values beyond the range of training.
  std::vector<std::string> notes(const Table& table) const;

  /// Like `mixden::open_table` and `mixden::read_table`. Where neither the options nor the file decide the encoding,
  /// the separator, the decimal mark and so on, they use what the reader of the training table was told.
  std::unique_ptr<TableSource> open_table(const std::filesystem::path& path, const ReadOptions& options = {}) const;
  Table read_table(const std::filesystem::path& path, const ReadOptions& options = {}) const;

  /// Encodes the table as the model's input, for `Ensemble::variance` or a Predictor. A RowEncoder does so for one row.
  /// The model takes bare numbers instead only if it has no categories and `has_known_order()`.
  Tensor inputs(const Table& table) const;
  /// False if the estimator sorted its features into another order than the training table's.
  bool has_known_order() const;
  /// Columns are matched by name. The distribution is in the targets' own units; for one target it is scalar.
  Distribution predict(const Table& table) const;
  /// The log-likelihood of each row's targets. A missing target is marginalised out, and a censored one counts with its
  /// probability. A row without any target gets 0.
  Tensor log_prob(const Table& table) const;
  /// The mean of `log_prob`, so higher is better, as in scikit-learn. It is much quicker than `evaluate`. Both leave
  /// out rows without any target, and use the weights if the table has them.
  double score(const Table& table) const;
  Evaluation evaluate(const Table& table, const EvaluationOptions& options = {}) const;
  /// `notify` is told the progress, and the notes on reading and encoding the table.
  Evaluation evaluate(TableSource& source, const EvaluationOptions& options = {}, const Notify& notify = {}) const;

  /// Once fitted, `features` lists the columns that were used, and `family` says categorical for targets of classes.
  const EstimatorOptions& options() const { return options_; }
  const Model& model() const;
  const std::vector<AnyCallback>& callbacks() const { return callbacks_; }

  /// `mixden::load` opens the file too, as a plain model.
  void save(const std::filesystem::path& path) const;
  /// EarlyStopping and ReduceOnPlateau come back as they were saved. Other callbacks do nothing, but their state is
  /// kept for the next `save`; see `restore`. An estimator with a trunk or head of your own can predict and
  /// `partial_fit`, but `fit` throws, since a file holds no code.
  static Estimator load(const std::filesystem::path& path);
  /// As `load`, but the saved state goes to the callbacks that this estimator has.
  void restore(const std::filesystem::path& path);

 private:
  friend Estimator with_side_columns(const Estimator& estimator, const SideColumns& columns);

  const detail::Schema& schema() const;
  void adopt(const Model& model);
  void warn(std::vector<std::string> warnings, const EstimatorRun& run);

  EstimatorOptions options_;
  std::vector<AnyCallback> callbacks_;
  std::optional<Model> model_;
  std::shared_ptr<const detail::Schema> schema_;
  std::vector<std::string> warnings_;
  /// If false, another `fit` chooses the features anew.
  bool features_were_given_;
};

/// Whether a model, such as one from `mixden::load`, is an estimator's, so that `Estimator::load` opens its file.
bool is_estimator(const Model& model);

/// The text that `mixden fit` prints at its end: the settings that were compared, and the model.
std::string summary(const Estimator& estimator);

}  // namespace mixden
