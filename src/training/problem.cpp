#include "training/problem.hpp"

#include <algorithm>
#include <cmath>

#include "core/digest.hpp"
#include "core/hash.hpp"
#include "graph/recurrence.hpp"
#include "layers/ensemble.hpp"
#include "runtime/steps.hpp"

namespace mixden::detail {
namespace {

std::size_t rows_of(const Feeds& x) { return x.tables().empty() ? 0 : x.tables()[0].rows(); }

std::vector<Loss::Term> terms_of(const Loss& loss, const Outputs& outputs) {
  if (!loss.terms().empty()) return loss.terms();
  std::vector<losses::Weighted> each;
  for (const auto& [name, value] : outputs.items()) {
    if (value.is_distribution()) each.push_back({name, {}});
  }
  if (each.empty()) {
    fail<ArgumentError>("the model gives {} and no distribution, so FitOptions::loss must say how to train it",
                        describe(outputs));
  }
  return losses::weighted(each).terms();
}

/// It does not depend on how the table lies in memory.
std::uint64_t digest_of(const Rows& table, std::uint64_t hash) {
  constexpr std::size_t block_rows = 256;
  std::vector<double> block;
  for (std::size_t first = 0; first < table.rows(); first += block_rows) {
    block.clear();
    for (std::size_t row = first; row < std::min(first + block_rows, table.rows()); ++row) {
      for (int column = 0; column < table.width(); ++column) block.push_back(table(row, column));
    }
    hash = digest(block.data(), block.size() * sizeof(double), hash);
  }
  return mix(hash, static_cast<std::uint64_t>(table.dtype()));
}

template <class RowAt>
double weight_scale(const Feed& weights, std::size_t rows, RowAt row_at, std::string_view side) {
  double total = 0;
  for (std::size_t index = 0; index < rows; ++index) {
    const double weight = weights.table(row_at(index), 0);
    if (weight < 0) fail<DataError>("{} is {} at row {}; it must be at least 0", weights.name, weight, row_at(index));
    total += weight;
  }
  const double scale = static_cast<double>(rows) / total;
  if (!std::isfinite(scale) || scale == 0) fail<DataError>("the sample weights of the {} rows sum to {}", side, total);
  return scale;
}

}  // namespace

Problem::Problem(const Model& model, const Feeds& x, const Feeds& y, const FitOptions& options)
    : batch_size_(options.batch_size),
      seed_(options.seed),
      shuffles_(options.shuffle),
      is_weighted_(options.sample_weights.width() > 0 ||
                   (options.validation && options.validation->sample_weights.width() > 0)),
      split_(rows_of(x), options.validation_split, options.validate_on_tail || !options.shuffle, options.seed),
      inputs_(model.inputs()) {
  require(options.batch_size > 0, "batch_size", options.batch_size, "positive");
  require(!options.validation || options.validation_split == 0, "validation_split", options.validation_split,
          "0 when validation tables are given");
  trace(model, x, y, options);

  std::uint64_t hash = 0;
  validation_ = training_ = take({x, y, options.sample_weights}, named_training_, "", hash);
  validation_rows_ = split_.validation_rows();
  if (options.validation) {
    validation_ = take(*options.validation, named_validation_, "validation ", hash);
    validation_rows_ = named_validation_.rows();
    if (validation_rows_ == 0) fail<DataError>("the validation tables have no rows");
  }
  if (is_weighted_) {
    training_.weight_scale = weight_scale(
        training_.feeds.back(), training_rows(), [&](std::size_t i) { return split_.training_row(i); }, "training");
    const auto validation_row = [&](std::size_t i) { return options.validation ? i : split_.validation_row(i); };
    if (validates())
      validation_.weight_scale = weight_scale(validation_.feeds.back(), validation_rows_, validation_row, "validation");
  }
  identity_ = {
      fmt::format("{} rows with digest {}", rows_of(x), to_hex(hash)), to_hex(program_->fingerprint()),
      fmt::format("batch_size {}, seed {}, shuffle {}, validation_split {}, validate_on_tail {}, weight_averaging {}",
                  batch_size_, seed_, shuffles_, options.validation_split, options.validate_on_tail,
                  options.weight_averaging)};
}

void Problem::trace(const Model& model, const Feeds& x, const Feeds& y, const FitOptions& options) {
  const Outputs& outputs = model.outputs();
  const std::vector<Loss::Term> parts = terms_of(options.loss, outputs);
  const std::size_t wanted = std::ranges::count(parts, true, &Loss::Term::takes_target);
  if (wanted != y.tables().size())
    fail<ShapeError>("the loss takes {} target table(s), but {} were given", wanted, y.tables().size());

  for (const Loss::Term& part : parts) {
    if (part.takes_target) {
      const Rows& table = y.tables()[targets_.size()];
      if (table.width() < 1) fail<ShapeError>("target {} has no columns", targets_.size());
      targets_.push_back(target_for(inputs_, x, table, parts.size() > 1 ? part.output : ""));
      accepts_.push_back(part.allow == Loss::Allow::nan          ? Feed::Accept::finite_or_nan
                         : part.allow == Loss::Allow::infinities ? Feed::Accept::numbers
                                                                 : Feed::Accept::finite);
    }
    if (parts.size() == 1) continue;
    const std::string name = part.output + "_loss";
    series_.push_back(std::ranges::count(series_, name) == 0 ? name : fmt::format("{}_{}", name, series_.size()));
  }
  std::vector<Tensor> leaves = inputs_;
  leaves.insert(leaves.end(), targets_.begin(), targets_.end());
  if (is_weighted_) weight_ = leaves.emplace_back(Input(Shape{}, float64));

  std::vector<std::vector<Tensor>> members;
  if (model.kind() == ensemble_kind) {
    for (const Distribution& member : member_distributions(Ensemble::from(model).outputs().distribution()))
      members.push_back(trace_terms(parts, member));
  }
  program_ = std::make_shared<GradientProgram>(model, std::move(leaves), trace_terms(parts, outputs), options.execution,
                                               members);
}

std::vector<Tensor> Problem::trace_terms(const std::vector<Loss::Term>& parts, const Outputs& outputs) const {
  std::vector<Tensor> terms(1);
  auto next_target = targets_.begin();
  for (const Loss::Term& part : parts) {
    const Tensor target = part.takes_target ? *next_target++ : Tensor();
    const Tensor value = sum_all(part.function(part.output.empty() ? outputs : Outputs(outputs[part.output]), target));
    const Tensor share = is_literal(part.weight) && part.weight.item() == 1 ? value : sum_all(part.weight * value);
    terms[0] = terms[0].defined() ? terms[0] + share : share;
    if (parts.size() > 1) terms.push_back(value);
  }
  if (!is_weighted_) return terms;
  // A row of weight 0 counts for nothing, even if its loss is infinite.
  for (Tensor& term : terms) term = make_map(Map::chain, {cast(weight_ * weight_scale_, term.dtype()), term});
  return terms;
}

Problem::Side Problem::take(const Validation& tables, NamedFeeds& named, std::string_view role,
                            std::uint64_t& hash) const {
  static constexpr double one = 1;
  named.add(inputs_, tables.x, fmt::format("{}input", role));
  named.add(targets_, tables.y, fmt::format("{}target", role));
  if (is_weighted_) {
    const Rows weights = tables.sample_weights.width() > 0 ? tables.sample_weights : Rows(&one, named.rows(), 1, 0, 0);
    named.add({weight_}, weights, fmt::format("{}sample weight", role));
  }
  Side side{named.feeds()};
  for (std::size_t k = 0; k < accepts_.size(); ++k) side.feeds[inputs_.size() + k].accept = accepts_[k];
  check_feeds(program_->inputs(), side.feeds);
  for (Feed& feed : side.feeds) {
    feed.accept = Feed::Accept::anything;
    hash = digest_of(feed.table, hash);
  }
  return side;
}

void Problem::use(const Side& side) { weight_scale_.variable().values.set(0, side.weight_scale); }

Gradients Problem::run_batch(std::int64_t epoch, std::int64_t batch, std::int64_t step, std::vector<double>& sums) {
  if (shuffles_ && epoch != shuffled_epoch_) {
    shuffle_ = Permutation(training_rows(), mix(mix(seed_, "order"), epoch));
    shuffled_epoch_ = epoch;
  }
  const std::size_t first = batch * batch_size_;
  order_.resize(std::min(batch_size_, training_rows() - first));
  for (std::size_t r = 0; r < order_.size(); ++r) order_[r] = split_.training_row(shuffle_[first + r]);
  use(training_);
  program_->run({training_.feeds, order_.size(), order_.data(), mix(mix(seed_, "noise"), step)});
  for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += program_->sum(k);
  sums[0] += program_->penalty() * static_cast<double>(order_.size());
  return Gradients(program_);
}

std::vector<double> Problem::validate() {
  constexpr std::size_t block_rows = 16384;
  use(validation_);
  std::vector<double> means(series_.size());
  for (std::size_t first = 0; first < validation_rows_; first += block_rows) {
    order_.resize(std::min(block_rows, validation_rows_ - first));
    for (std::size_t r = 0; r < order_.size(); ++r)
      order_[r] = split_.validation_rows() > 0 ? split_.validation_row(first + r) : first + r;
    // The noise is the same in every epoch, so that epochs can be compared.
    program_->measure({validation_.feeds, order_.size(), order_.data(), mix(mix(seed_, "validation noise"), first)},
                      means);
  }
  for (double& mean : means) mean /= static_cast<double>(validation_rows_);
  means[0] += program_->penalty();
  return means;
}

}  // namespace mixden::detail
