#include "estimator/training_table.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/names.hpp"
#include "data/blocks.hpp"
#include "data/cells.hpp"
#include "data/split.hpp"
#include "estimator/families.hpp"
#include "estimator/options.hpp"
#include "estimator/recipe.hpp"
#include "estimator/resuming.hpp"
#include "estimator/sampler.hpp"
#include "estimator/target_checks.hpp"
#include "estimator/training_rows.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/cluster.hpp"

namespace mixden::detail {
namespace {

/// The limit on a sample of a table that does not fit in memory. More rows would not change what is learnt from it.
constexpr std::size_t most_sampled_rows = 100'000;

/// Visits a block in parts, since the encoded rows of a whole block could take much memory.
template <class Visit>
void in_parts(const Table& block, std::size_t most_rows, Visit visit) {
  if (block.rows() <= most_rows) return visit(block);
  for (std::size_t first = 0; first < block.rows(); first += most_rows)
    visit(block.subrows(first, std::min(block.rows() - first, most_rows)));
}

}  // namespace

/// Encodes the rows of one rank's share.
class TrainingTable::Stream final : public RowSource {
 public:
  Stream(TrainingTable& table, std::size_t first, std::size_t end) : table_(table), first_(first), end_(end) {}

  std::optional<RowBlock> next() override {
    const std::size_t most_rows = table_.schema_->block_rows();
    std::vector<std::size_t> rows;
    while (rows.empty() && own_ < end_) {
      if (!block_ || at_ == block_->rows()) {
        block_ = &table_.store_.block(next_block_++);
        at_ = 0;
      }
      for (; at_ < block_->rows() && rows.size() < most_rows && own_ < end_; ++at_, ++row_) {
        if (table_.is_given_to_fit(row_) && own_++ >= first_) rows.push_back(at_);
      }
    }
    // A share without rows still shows the tables' widths.
    if (rows.empty() && examples_.x.defined()) {
      progress_.reset();
      return std::nullopt;
    }
    examples_ = table_.encode(block_ ? block_->select(rows) : table_.store_.heading(), nullptr);
    progress_->add(rows.size());
    return examples_.tables();
  }

 private:
  TrainingTable& table_;
  std::size_t first_;
  std::size_t end_;
  const Table* block_ = nullptr;
  std::size_t next_block_ = 0;
  /// The next row: within the block, within the table, and among those that `fit` is given.
  std::size_t at_ = 0;
  std::size_t row_ = 0;
  std::size_t own_ = 0;
  Examples examples_;
  std::optional<RowProgress> progress_{std::in_place, "Encoding", table_.notices_};
};

TrainingTable::TrainingTable(TableSource& source, EstimatorOptions options, const EstimatorRun& run, Use use)
    : options_(std::move(options)), run_(run), store_(run.memory_bytes), schema_(std::move(use.schema)) {
  if (!run.resume_from.empty()) take_earlier_columns();
  // Release 1.0 kept rows of weight 0, and its split counts them.
  store_ = read_training_rows(source, options_, schema_, saved_split_.has_value(), run.memory_bytes, notices_);
  is_fresh_ = !schema_;
  if (is_fresh_) learn_columns(use.scored, use.is_reordered);
  is_training_.assign(store_.rows(), true);
  is_calibrating_.assign(store_.rows(), false);
  study_.independent_rows = static_cast<double>(store_.rows());
  if (saved_split_) {
    split_as_saved();
  } else if (use.holds_out) {
    assign_roles();
  }
  own_rows_ = std::count(is_calibrating_.begin(), is_calibrating_.end(), false);
  training_rows_ = std::count(is_training_.begin(), is_training_.end(), true);
  draw_samples();
}

// Loads the model to resume from. A run from release 1.0 keeps its saved columns and split, since the rules that made
// them have changed. The digest of the encoded rows still refuses other data.
void TrainingTable::take_earlier_columns() {
  const Model& saved = resumed_.emplace(load(run_.resume_from));
  if (!attached_options(saved)) return;
  const Schema before = Schema::of(saved);
  const EstimatorOptions& old = before.options();
  const auto is_feature = [&](const std::string& name) { return std::ranges::count(old.features, name) > 0; };
  const bool has_same_features = options_.features.empty() ? std::ranges::is_sorted(old.features, {}, name_key)
                                                           : options_.features == old.features;
  if (before.encoder().revision == 0 && old.targets == options_.targets && old.categorical == options_.categorical &&
      has_same_features && std::ranges::none_of(options_.ignore, is_feature)) {
    adopt(before.encoder());
    saved_split_ = saved_plan(saved).validation_split;
  }
}

void TrainingTable::assign_roles() {
  const RowOrder& order = order_.emplace(options_, schema_->encoder(), pass("Comparing the rows"));
  notices_.tell(Notice::Kind::note, order.notes());
  const auto each_place = [&](const auto& visit) {
    std::size_t row = 0;
    pass("Ordering the rows")([&](const Table& block) {
      for (const double place : order.places(block, row)) visit(row++, place);
    });
  };
  ValueSketch sketch(most_sampled_rows);
  each_place([&](std::size_t, double place) { sketch.add(place); });
  std::vector<double> places = sketch.sample();
  const double rows_per_place = static_cast<double>(store_.rows()) / static_cast<double>(places.size());
  const auto cut = [&](double share, bool is_asked_for, std::string_view purpose) {
    if (is_asked_for && share > 0 && places.front() == places.back()) {
      fail<DataError>("{} has one {}, which cannot both train and {}", store_.heading().source(),
                      store_.rows() == 1 ? "row" : "group or time", purpose);
    }
    return cut_for(places, share);
  };
  const double calibrating = cut(options_.conformal, true, "calibrate");
  places.erase(std::ranges::lower_bound(places, calibrating), places.end());
  const auto rows = static_cast<std::size_t>(std::llround(rows_per_place * static_cast<double>(places.size())));
  // Rows that share a place are counted once, unless they share only a time: given that time, they are independent.
  const bool has_twins = !order.is_in_time() || !options_.group.empty();
  study_.independent_rows =
      has_twins ? rows_per_place * static_cast<double>(count_distinct(places)) : static_cast<double>(rows);
  const double share = run_.validation || rows < 2 ? 0 : held_out_share(options_, rows);
  const double validating = std::min(calibrating, cut(share, options_.validation_split.has_value(), "validate"));
  if (std::isinf(validating)) return;
  each_place([&](std::size_t row, double place) {
    is_training_[row] = place < validating;
    is_calibrating_[row] = place >= calibrating;
  });
}

// Release 1.0 held rows out by their positions alone.
void TrainingTable::split_as_saved() {
  const bool tail = options_.validate_on_tail;
  const Split all(store_.rows(), options_.conformal, tail, mix(options_.seed, "conformal"));
  is_calibrating_ = all.training_marks();
  is_calibrating_.flip();
  const std::vector<bool> trains = Split(all.training_rows(), *saved_split_, tail, options_.seed).training_marks();
  for (std::size_t row = 0, own = 0; row < store_.rows(); ++row)
    is_training_[row] = !is_calibrating_[row] && trains[own++];
}

TrainingTable::Role TrainingTable::role(std::size_t row) const {
  if (is_training_[row]) return Role::training;
  return is_calibrating_[row] ? Role::calibration : Role::validation;
}

Pass TrainingTable::pass(const std::string& task) {
  return [this, task](const std::function<void(const Table&)>& visit) {
    RowProgress progress(task, notices_);
    for (std::size_t index = 0; index < store_.blocks(); ++index) {
      const Table& block = store_.block(index);
      visit(block);
      progress.add(block.rows());
    }
  };
}

void TrainingTable::learn_columns(const Table* scored, bool is_reordered) {
  Encoder::Request request = request_for(options_);
  const Table held_out = scored ? without_marks(*scored, options_.missing) : Table();
  if (scored) request.held_out = &held_out;
  Encoder encoder = Encoder::learn(request, pass("Studying the columns"));
  encoder.is_reordered |= is_reordered;
  // Bare numbers could be meant in either order, or be a user's own codes for the categories.
  encoder.is_sealed = encoder.is_reordered || std::ranges::any_of(encoder.features, [](const ColumnCode& code) {
                        return code.kind == ColumnCode::Kind::category;
                      });
  adopt(std::move(encoder));
}

void TrainingTable::adopt(Encoder encoder) {
  options_.features = encoder.feature_names();
  suit_family(options_, encoder);
  schema_.emplace(options_, std::move(encoder));
  notices_.tell(Notice::Kind::info, schema_->encoder().describe(false));
  notices_.tell(Notice::Kind::note, schema_->encoder().describe_left_out());
}

Examples TrainingTable::encode(const Table& block, Tally* tally) const {
  const Observations observed = schema_->observations(block, tally);
  if (tally) check_targets(options_, block, observed.values);
  return {schema_->inputs(block, tally), observed.bounds.defined() ? observed.bounds : observed.values,
          observed.values.size(), weights_of(block, options_)};
}

void TrainingTable::draw_samples() {
  Examples form = encode(store_.heading(), nullptr);
  const std::size_t row_bytes = sizeof(double) * (form.x.size() + form.y.size() + (form.weights.defined() ? 1 : 0));
  // A sample must be able to show what the targets are like, however little memory is allowed.
  constexpr std::size_t fewest = 200;
  const std::size_t fitting = std::max(fewest, run_.memory_bytes / row_bytes);
  const std::size_t most = own_rows_ <= fitting ? fitting : std::clamp(fitting / 2, fewest, most_sampled_rows);
  const std::uint64_t key = mix(options_.seed, "sample");
  Sampler own(own_rows_, most, key);
  Sampler validation(own_rows_ - training_rows_, most, key);
  Sampler calibration(store_.rows() - own_rows_, most, key);

  TargetFacts facts(schema_->encoder());
  StudyBuilder study_builder(schema_->encoder(), options_);
  counts_.emplace(schema_->encoder());
  Tally tally;
  std::size_t number = 0;
  pass("Checking")([&](const Table& block) {
    in_parts(block, schema_->block_rows(), [&](const Table& part) {
      Examples examples = encode(part, &tally);
      examples.places = order_ ? order_->places(part, number) : std::vector<double>(part.rows());
      facts.add(examples.y);
      for (std::size_t row = 0; row < examples.rows(); ++row, ++number) {
        const Role kind = role(number);
        if (kind == Role::training) counts_->add(examples, row);
        if (kind != Role::training) (kind == Role::validation ? validation : calibration).offer(examples, row, number);
        if (kind == Role::calibration) continue;
        study_builder.add(examples, row);
        own.offer(examples, row, number);
      }
    });
  });
  notices_.tell(Notice::Kind::info, schema_->encoder().notes(tally));
  if (run_.validation) read_validation(facts);

  form.loss = is_censored(options_) ? losses::with_censored_targets()
              : facts.has_missing   ? losses::with_missing_targets()
                                    : losses::negative_log_likelihood();
  sample_ = own.take(form);
  calibration_ = calibration.take(form);
  if (!run_.validation) validation_ = validation.take(form);
  validation_.loss = form.loss;
  study_ = study_builder.finish(std::move(facts), sample_, study_.independent_rows);
  if (schema_->encoder().revision > 0) record_ranges();
}

void TrainingTable::record_ranges() {
  Encoder encoder = schema_->encoder();
  for (const Study::Number& number : study_.numbers) {
    ColumnCode& code = encoder.features[number.feature];
    const ValueProfile& profile = number.profile;
    // A model from elsewhere knows no range.
    if (profile.count == 0 || (!is_fresh_ && std::isinf(code.least))) continue;
    code.least = is_fresh_ ? profile.least : std::min(code.least, profile.least);
    code.most = is_fresh_ ? profile.most : std::max(code.most, profile.most);
  }
  schema_ = Schema(schema_->options(), std::move(encoder));
}

void TrainingTable::read_validation(TargetFacts& facts) {
  const Table all = without_marks(*run_.validation, options_.missing);
  for (const std::string& name : side_columns(options_)) all.column(name);
  const Table table = all.select(schema_->observed_rows(all));
  if (table.rows() == 0) fail<DataError>("{} has no rows with a target to validate on", all.source());
  Tally tally;
  validation_ = encode(table, &tally);
  facts.add(validation_.y);
  for (std::size_t row = 0; row < table.rows(); ++row) validation_.places.push_back(static_cast<double>(row));
  std::vector<std::string> lines = schema_->encoder().notes(tally);
  if (table.rows() < all.rows()) lines.push_back(left_out_note(all.rows() - table.rows(), all.rows()));
  for (const std::string& line : lines) notices_.tell(Notice::Kind::note, {fmt::format("{}: {}", all.source(), line)});
}

History TrainingTable::fit(Model& model, FitOptions plan) {
  Cluster* const cluster = run_.cluster;
  const auto share_of = [&](const Examples& examples) {
    RowBlock all = examples.tables();
    if (!cluster) return all;
    return RowBlock{cluster->share(examples.x), cluster->share(examples.y), cluster->share(all.sample_weights)};
  };
  plan.cluster = cluster;
  plan.shuffle_bytes = run_.memory_bytes;
  if (run_.validation || (!saved_split_ && validation_.rows() > 0)) plan.validation = share_of(validation_);
  if (sample_.rows() == own_rows_) {
    std::vector<std::size_t> chosen;
    for (std::size_t row = 0, own = 0; row < store_.rows(); own += is_calibrating_[row++] ? 0 : 1) {
      if (is_given_to_fit(row)) chosen.push_back(own);
    }
    const Examples examples = chosen.size() == own_rows_ ? sample_ : sample_.select(chosen);
    const RowBlock share = share_of(examples);
    plan.sample_weights = share.sample_weights;
    return mixden::fit(model, share.x, share.y, plan);
  }
  const std::size_t rank = cluster ? cluster->rank() : 0;
  const std::size_t ranks = cluster ? cluster->size() : 1;
  const std::size_t rows = saved_split_ ? own_rows_ : training_rows_;
  Stream stream(*this, rows * rank / ranks, rows * (rank + 1) / ranks);
  return mixden::fit(model, stream, plan);
}

}  // namespace mixden::detail
