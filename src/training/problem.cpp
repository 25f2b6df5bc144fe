#include "training/problem.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/buffer.hpp"
#include "core/digest.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/release.hpp"
#include "graph/recurrence.hpp"
#include "layers/ensemble.hpp"
#include "layers/target_units.hpp"
#include "mixden/cluster.hpp"
#include "runtime/steps.hpp"
#include "training/spool.hpp"
#include "training/target_scaling.hpp"

namespace mixden::detail {
namespace {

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

/// A term's name in the history. Each series also has a twin that begins with "val_".
std::string series_name(const std::string& output, const std::vector<std::string>& earlier) {
  const std::string name = output + "_loss";
  const auto clashes = [&](const std::string& other) {
    return name == other || name == "val_" + other || other == "val_" + name;
  };
  return std::ranges::any_of(earlier, clashes) ? fmt::format("{}_{}", name, earlier.size()) : name;
}

/// A digest of all rows, which depends neither on how the tables lie in memory nor on how the ranks share them.
std::string digest_of(Dataset& data, Cluster* cluster) {
  std::uint64_t total = 0;
  std::vector<double> values;
  data.visit([&](std::span<const Feed> feeds, std::size_t first) {
    std::uint64_t types = 0;
    for (const Feed& feed : feeds) types = mix(types, bytes_of(feed.table.dtype()));
    for (std::size_t row = 0; row < feeds[0].table.rows(); ++row) {
      values.clear();
      for (const Feed& feed : feeds) {
        for (int column = 0; column < feed.table.width(); ++column) values.push_back(feed.table(row, column));
      }
      total += mix(mix(types, first + row), digest(values.data(), values.size() * sizeof(double)));
    }
  });
  if (!cluster) return to_hex(total);
  for (const std::string& part : cluster->gather(std::to_string(std::exchange(total, 0)))) total += std::stoull(part);
  return to_hex(total);
}

/// The total sample weight of the training rows, and that of the held-out rows.
std::array<double, 2> total_weights(Dataset& data, Cluster* cluster) {
  const std::vector<bool> is_training = data.split().training_marks();
  std::array<double, 2> totals{};
  data.visit([&](std::span<const Feed> feeds, std::size_t first) {
    const Feed& weights = feeds.back();
    for (std::size_t row = 0; row < weights.table.rows(); ++row) {
      const double weight = weights.table(row, 0);
      if (weight < 0) fail<DataError>("{} is {} at row {}; it must be at least 0", weights.name, weight, first + row);
      totals[is_training[first + row] ? 0 : 1] += weight;
    }
  });
  if (cluster) cluster->sum(totals);
  return totals;
}

double weight_scale(double total, std::size_t rows, std::string_view side) {
  const double scale = static_cast<double>(rows) / total;
  if (!std::isfinite(scale) || scale == 0) fail<DataError>("the sample weights of the {} rows sum to {}", side, total);
  return scale;
}

}  // namespace

Problem::Problem(const Model& model, const RowBlock& first, RowSource* source, const FitOptions& options)
    : batch_size_(options.batch_size),
      seed_(options.seed),
      cluster_(options.cluster),
      is_weighted_(first.sample_weights.width() > 0 ||
                   (options.validation && options.validation->sample_weights.width() > 0)),
      inputs_(model.inputs()) {
  require(options.batch_size > 0, "batch_size", options.batch_size, "positive");
  require(!options.validation || options.validation_split == 0, "validation_split", options.validation_split,
          "0 when validation tables are given");
  trace(model, first.x, first.y, options);
  if (cluster_) program_->distribute(*cluster_);

  if (source) {
    data_ = take_all(first, *source, options);
  } else {
    std::vector<Feed> feeds = take(first, named_training_, "");
    data_ = std::make_unique<HeldRows>(std::move(feeds), Share::of(named_training_.rows(), cluster_), options);
  }
  validation_rows_ = data_->split().validation_rows();
  if (options.validation) {
    std::vector<Feed> feeds = take(*options.validation, named_validation_, "validation ");
    const Share share = Share::of(named_validation_.rows(), cluster_);
    validation_rows_ = share.total;
    if (validation_rows_ == 0) fail<DataError>("the validation tables have no rows");
    validation_data_ = std::make_unique<HeldRows>(std::move(feeds), share, options, nullptr, true);
  }
  identity_ = identify(options);
  if (is_weighted_) scale_weights();
  settle_units(model, options.loss);
}

Problem::Problem(const Model& model, const DrawnRows& rows, const FitOptions& options)
    : Problem(model, rows.draw(0, 0, std::min<std::size_t>(rows.per_epoch, 1024)), nullptr, options) {
  // The rows drawn above stand for all rows in the run's identity and the heads' units.
  data_ = std::make_unique<MadeRows>(rows.per_epoch, options,
                                     [&](std::int64_t epoch, std::size_t first, std::size_t count) {
                                       named_training_ = {};
                                       return take(rows.draw(epoch, first, count), named_training_, "");
                                     });
}

void Problem::settle_units(const Model& model, const Loss& loss) {
  const Outputs& outputs = model.outputs();
  std::size_t feed = inputs_.size();
  for (const Loss::Term& part : terms_of(loss, outputs)) {
    if (!part.takes_target) continue;
    const std::size_t target = feed++;
    if (!part.target_is_outcome) continue;
    const std::vector<OpenUnits> heads =
        open_units(model, part.output.empty() ? outputs.distribution() : outputs[part.output].distribution());
    if (heads.empty()) continue;
    const Scaling scaling =
        target_scaling(*data_, program_->inputs(), target, heads[0].scale.size(), is_weighted_, cluster_);
    for (const OpenUnits& head : heads) head.settle(scaling);
  }
}

RunIdentity Problem::identify(const FitOptions& options) const {
  Json data{{"rows", data_->share().total}, {"digest", digest_of(*data_, cluster_)}};
  if (validation_data_) data["validation_digest"] = digest_of(*validation_data_, cluster_);
  const Json loss{
      {"series_count", series_.size()}, {"writer", release_name()}, {"digest", to_hex(program_->fingerprint())}};
  Json chosen{{"batch_size", batch_size_},
              {"seed", seed_},
              {"shuffle", options.shuffle},
              {"validation_split", options.validation_split},
              {"validate_on_tail", options.validate_on_tail},
              {"weight_averaging", number_to_json(options.weight_averaging)}};
  if (data_->window_rows() > 0) chosen["window_rows"] = data_->window_rows();
  return {dump_json(data), dump_json(loss), dump_json(chosen)};
}

void Problem::scale_weights() {
  const auto [training, held_out] = total_weights(*data_, cluster_);
  training_scale_ = weight_scale(training, training_rows(), "training");
  if (!validates()) return;
  const double total = validation_data_ ? total_weights(*validation_data_, cluster_)[0] : held_out;
  validation_scale_ = weight_scale(total, validation_rows_, "validation");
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
    if (parts.size() > 1) series_.push_back(series_name(part.output, series_));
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

std::vector<Feed> Problem::take(const RowBlock& tables, NamedFeeds& named, std::string_view role) const {
  static constexpr double one = 1;
  named.add(inputs_, tables.x, fmt::format("{}input", role));
  named.add(targets_, tables.y, fmt::format("{}target", role));
  if (is_weighted_) {
    const Rows weights = tables.sample_weights.width() > 0 ? tables.sample_weights : Rows(&one, named.rows(), 1, 0, 0);
    named.add({weight_}, weights, fmt::format("{}sample weight", role));
  }
  std::vector<Feed> feeds = named.feeds();
  for (std::size_t k = 0; k < accepts_.size(); ++k) feeds[inputs_.size() + k].accept = accepts_[k];
  check_feeds(program_->inputs(), feeds);
  for (Feed& feed : feeds) feed.accept = Feed::Accept::anything;
  return feeds;
}

std::unique_ptr<Dataset> Problem::take_all(const RowBlock& first, RowSource& source, const FitOptions& options) {
  const std::vector<Feed> feeds = take(first, named_training_, "");
  Spool spool(feeds);
  spool.append(feeds);
  while (const std::optional<RowBlock> block = source.next()) {
    if (block->sample_weights.width() != first.sample_weights.width())
      fail<ShapeError>("either every block must have sample weights or none; that changes at row {}", spool.rows());
    try {
      NamedFeeds named;
      spool.append(take(*block, named, ""));
    } catch (const DataError& error) {
      fail<DataError>("in the block that begins at row {}: {}", spool.rows(), error.what());
    }
  }
  return spooled_rows(std::move(spool), options);
}

Gradients Problem::run_batch(std::int64_t epoch, std::int64_t batch, std::int64_t step, std::vector<double>& sums) {
  const std::size_t first = batch * batch_size_;
  const std::size_t rows = std::min(batch_size_, training_rows() - first);
  data_->select_training(epoch, first, rows, selection_);
  weight_scale_.variable().values.set(0, training_scale_);
  program_->run(selection_.batch(mix(mix(seed_, "noise"), step)), rows);
  for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += program_->sum(k);
  sums[0] += program_->penalty() * static_cast<double>(rows);
  return Gradients(program_);
}

std::vector<double> Problem::validate() {
  weight_scale_.variable().values.set(0, validation_scale_);
  std::vector<double> means(series_.size());
  Dataset& data = validation_data_ ? *validation_data_ : *data_;
  for (std::size_t block = 0; data.select_validation(block, selection_); ++block) {
    // The noise is the same in every epoch, so that epochs can be compared.
    program_->measure(selection_.batch(mix(mix(seed_, "validation noise"), block)), means);
  }
  if (cluster_) cluster_->sum(means);
  for (double& mean : means) mean /= static_cast<double>(validation_rows_);
  means[0] += program_->penalty();
  return means;
}

}  // namespace mixden::detail
