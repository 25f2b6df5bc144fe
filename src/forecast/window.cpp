#include "forecast/window.hpp"

#include <algorithm>
#include <numbers>

namespace mixden::detail {
namespace {

using Role = Covariate::Role;

constexpr int recent_steps = 12;
constexpr int covariate_lags = 8;
/// How many seasons the network sees one by one; older ones reach it only in means. It could otherwise tell the year
/// from the number of seasons, and would carry the last year's growth on.
constexpr int told_apart = 3;

/// A weighted mean that skips NaN. It is NaN if nothing else was added.
struct Mean {
  double sum = 0;
  double weights = 0;

  void add(double value, double weight = 1) {
    if (std::isnan(value)) return;
    sum += weight * value;
    weights += weight;
  }
  double get() const { return sum / weights; }
};

double mean_of(std::span<const double> values) {
  Mean mean;
  for (const double value : values) mean.add(value);
  return mean.get();
}

/// Makes a number fit for the network: NaN becomes 0, and others are squeezed smoothly to within ±limit.
float tame(double value, float limit = 6) {
  if (std::isnan(value)) return 0;
  const auto x = static_cast<float>(std::clamp(value, -1e6, 1e6));
  return x / std::sqrt(1 + x * x / (limit * limit));
}

float simple(double value) { return tame(value, 100); }
float log_ratio(double value) { return tame(std::log(static_cast<float>(value) + 1e-3F) / 2); }
float is_known(double value) { return std::isnan(value) ? 0 : 1; }
bool is_category(const ColumnCode& code) { return code.kind == ColumnCode::Kind::category; }

}  // namespace

Window::Window(const ForecastDesign& design, const Series& series, Support support, int first, int origin)
    : design_(&design),
      series_(&series),
      support_(support),
      first_(first),
      origin_(origin),
      end_(origin),
      block_(design.season * ((5 + design.season) / design.season)),
      stride_(1 + block_ / 96),
      context_(std::max({2 * block_, 24, std::min(design.options.horizon, 96 * stride_)})) {
  while (end_ > first_ && std::isnan(series.values[end_ - 1])) --end_;
  for (int k = 0; k < blocks; ++k) means_[k] = block_mean(end_ - k * block_);
  for (int k = 0; k < long_seasons; ++k)
    long_means_[k] = design.long_season > 0 ? block_mean(end_ - (k + 1) * design.long_season) : NAN;
  summary_.reserve(64);
  find_scale();
  summarise();
  summarise_covariates();
}

int Window::width(const ForecastDesign& design) {
  const Series blank{.values = {NAN}};
  std::vector<float> input;
  Window(design, blank, {}, 0, 0).write(0, input);
  return static_cast<int>(input.size());
}

std::vector<int> Window::code_counts(const ForecastDesign& design) {
  std::vector<int> counts;
  for (const bool is_ahead : {false, true}) {
    for (std::size_t k = 0; k < design.covariates.size(); ++k) {
      const ColumnCode& code = design.encoder.features[k];
      if (!is_category(code) || (is_ahead && design.covariates[k].role != Role::known)) continue;
      counts.insert(counts.end(), is_ahead ? 3 : 1, static_cast<int>(code.labels.size()) + 1);
    }
  }
  return counts;
}

double Window::block_mean(int end) const {
  Mean mean;
  for (int step = end - 1; step >= std::max(first_, end - block_); step -= stride_) mean.add(at(step));
  return mean.get();
}

// The level is interpolated between the middles of the blocks, so that a trend does not pass for a season.
double Window::level_at(int step) const {
  const double place = (end_ - step - 0.5) / block_ - 0.5;
  const int near = std::clamp(static_cast<int>(place), 0, blocks - 2);
  const double level = means_[near] + (place - near) * (means_[near + 1] - means_[near]);
  return std::isnan(level) ? means_[std::clamp((end_ - 1 - step) / block_, 0, blocks - 1)] : level;
}

int Window::earlier(int step, int lag) const {
  const std::vector<Moment>& times = series_->times;
  const int then = step - lag;
  if (then < 0 || times.empty() || !times[0].has_zone || design_->grid.unit != TimeGrid::Unit::millisecond) return then;
  const double length = design_->grid.days();
  if (lag * length < 0.99) return then;
  return then + static_cast<int>(std::lround((times[step].local - times[then].local) / length - lag));
}

std::array<double, Window::blocks> Window::swings(int step) const {
  std::array<double, blocks> swings{};
  const int season = design_->season;
  const int nearest = std::max(0, step - end_) / season + 1;
  for (int k = 0; k < blocks; ++k) {
    const int then = season > 1 ? earlier(step, (nearest + k) * season) : -1;
    swings[k] = then >= first_ ? (at(then) - level_at(then)) / scale_ : NAN;
  }
  return swings;
}

double Window::covariate(std::size_t column, int step) const {
  const Covariate& facts = design_->covariates[column];
  const int end = facts.role == Role::known ? static_cast<int>(series_->values.size()) : origin_;
  if (series_->columns.empty() || step < first_ || step >= end) return NAN;
  return (series_->columns[column][step] - facts.centre) / facts.scale;
}

void Window::find_scale() {
  if (end_ == first_) {
    scale_ = design_->typical_size;
    return;
  }
  centre_ = means_[0];
  Mean spread;
  Mean size;
  for (int step = end_ - 1; step >= std::max(first_, end_ - context_); step -= stride_) {
    spread.add(std::abs(at(step) - centre_));
    size.add(std::abs(at(step)));
  }
  // A few values, or equal ones, say little of how far the series can move.
  const double least =
      size.get() * (spread.get() > 0 ? 0.2 / std::pow(spread.weights, 4) : 1e-3 + 0.2 / spread.weights);
  const double floor = support_.is_whole ? 0.3 : size.get() > 0 ? 1e-9 * size.get() : 0.01 * design_->typical_size;
  scale_ = spread.get() + least + floor;
}

void Window::summarise() {
  const int season = design_->season;
  std::array<Mean, 3> levels;
  Mean roughness;
  double before = NAN;
  for (int k = 0; k < recent_steps; ++k) {
    const int step = end_ - 1 - k;
    const double value = measure(at(step));
    const double swing = step >= first_ ? mean_of(std::span<const double>(swings(step)).first(6)) : NAN;
    const double rest = std::isnan(swing) ? value : value - swing;
    if (k == 0) levels_ = {1, simple(value), simple(rest)};
    if (k > 0 && k < 7) summary_.push_back(tame(value));
    if (k > 0) summary_.push_back(tame(rest));
    if (k < 3) levels[0].add(rest, 3 - k);
    if (k < 6) levels[1].add(rest, 6 - k);
    levels[2].add(rest, recent_steps - k);
    roughness.add(std::abs(rest - std::exchange(before, rest)));
  }
  for (const Mean& level : levels) levels_.push_back(simple(level.get()));
  levels_.push_back(simple(measure(means_[1])));
  levels_.push_back(simple(measure(mean_of(means_))));
  summary_.push_back(tame(measure(mean_of(std::span(means_).subspan(told_apart - 1)))));

  // Changes over a step, a season and a long season, in the latest block and in the whole context.
  std::array<std::array<Mean, 2>, 3> changes;
  const std::array lags{1, season, design_->long_season};
  std::array<Mean, 2> zeros;
  Mean carried, squares, seen, echo, power;
  Interval range{INFINITY, -INFINITY};
  int quiet = context_;
  for (int age = 0; age < context_; age += stride_) {
    const int step = end_ - 1 - age;
    const double value = at(step);
    seen.add(is_known(value));
    if (std::isnan(value)) continue;
    for (int span = age < block_ ? 0 : 1; span < 2; ++span) {
      for (int k = 0; k < 3; ++k) changes[k][span].add(lags[k] > 0 ? std::abs(value - at(step - lags[k])) : NAN);
      zeros[span].add(value == 0 ? 1 : 0);
    }
    const int lag = season > 1 ? season : block_;
    const double change = (value - at(step - lag)) / scale_;
    const double previous = (at(step - 1) - at(step - 1 - lag)) / scale_;
    carried.add(change * previous);
    squares.add((change * change + previous * previous) / 2);
    if (age < block_) {
      const double now = (value - level_at(step)) / scale_;
      const double then = (at(step - lag) - level_at(step - lag)) / scale_;
      echo.add(now * then);
      power.add((now * now + then * then) / 2);
    }
    range = {std::min(range.low, value), std::max(range.high, value)};
    if (value != 0) quiet = std::min(quiet, age);
  }
  if (squares.sum > 0) persistence_ = carried.sum / squares.sum;
  for (const auto& spans : changes) {
    for (const Mean& change : spans) summary_.push_back(log_ratio(change.get() / scale_));
  }
  const double known_blocks = static_cast<double>(end_ - first_) / block_;
  summary_.insert(
      summary_.end(),
      {log_ratio(roughness.get()), tame(persistence_), tame(echo.sum / power.sum), tame(measure(range.low) / 2),
       tame(measure(range.high) / 2), tame(2 * zeros[0].get()), tame(2 * zeros[1].get()), tame(std::log1p(quiet) / 2),
       tame(2 - 2 * seen.get()), tame(2 / (0.5 + std::min<double>(known_blocks, told_apart))),
       tame(3.0 / (1 + std::min(end_ - first_, 2 * recent_steps))), tame(std::log(scale_ / design_->typical_size) / 2),
       tame(std::asinh(centre_ / scale_) / 2), tame(support_.is_whole ? 1 / scale_ : 0),
       // Counts vary at least as a Poisson's do.
       tame(support_.is_whole ? std::sqrt(std::abs(centre_)) / scale_ : 0)});
}

void Window::summarise_covariates() {
  const int reach = std::max(first_, origin_ - 4 * context_);
  for (std::size_t k = 0; k < design_->covariates.size(); ++k) {
    const ColumnCode& code = design_->encoder.features[k];
    const Role role = design_->covariates[k].role;
    int last = origin_ - 1;
    while (last > reach && std::isnan(covariate(k, last))) --last;
    const double latest = covariate(k, last);
    Habit& habit = habits_.emplace_back(NAN, 0);
    if (is_category(code)) {
      codes_.push_back(static_cast<float>(std::isnan(latest) ? static_cast<double>(code.labels.size()) : latest));
      continue;
    }
    summary_.insert(summary_.end(), {tame(latest), is_known(latest)});
    if (role == Role::constant) continue;
    Mean mean, product, square;
    for (int step = origin_ - 1; step >= std::max(first_, origin_ - block_); step -= stride_)
      mean.add(covariate(k, step));
    // Changes over a season show the covariate's effect apart from the level and the season.
    for (int step = origin_ - 1; step >= reach && role == Role::known; step -= stride_) {
      const double change = covariate(k, step) - covariate(k, step - design_->season);
      const double effect = (at(step) - at(step - design_->season)) / scale_;
      if (!std::isnan(effect)) square.add(change * change);
      product.add(change * effect);
    }
    habit = {mean.get(), product.sum / (square.sum + 1)};
    summary_.insert(summary_.end(), {tame(habit.mean), tame(covariate(k, origin_ - 2) - habit.mean)});
  }
}

void Window::write_seasons(int step, std::vector<float>& to, std::size_t slot) const {
  std::array<double, blocks> own = swings(step);
  const std::span<const double> all(own);
  const int season = design_->season;
  const int lag = season * ((step - end_) / season + 1);
  Mean share;
  for (int k = 0; k < blocks && season > 1 && centre_ > 0; ++k) {
    const int then = step - lag - k * season;
    if (const double level = then >= first_ ? level_at(then) : NAN; level > 0) share.add(own[k] / level, blocks - k);
  }
  Mean beside;
  for (const int neighbour : {step - 1, step + 1}) {
    if (neighbour >= 0 && neighbour < std::ssize(series_->values))
      beside.add(mean_of(std::span<const double>(swings(neighbour)).first(4)));
  }
  const double repeated = season > 1 ? measure(at(earlier(step, lag))) : NAN;
  for (const double forecast : {repeated, mean_of(all.first(3)), mean_of(all), share.get() * centre_, beside.get()})
    to[slot++] = simple(forecast);

  const double usual = mean_of(all);
  Mean scatter;
  for (const double swing : own) scatter.add(std::abs(swing - usual));
  for (const double swing : all.first(told_apart)) to.push_back(tame(swing));
  to.insert(to.end(), {log_ratio(scatter.get()), tame(1 / (0.5 + std::min<double>(scatter.weights, told_apart))),
                       is_known(repeated)});
  const auto known = std::ranges::remove_if(own, [](double swing) { return std::isnan(swing); }).begin() - own.begin();
  std::partial_sort(own.begin(), own.begin() + known, own.begin() + known);
  to[slot++] = known > 0 ? simple((own[(known - 1) / 2] + own[known / 2]) / 2) : 0;

  // What followed the same phase of earlier long seasons, beyond what the short season explains.
  const int period = design_->long_season;
  std::array<double, long_seasons> rises{NAN, NAN, NAN, NAN};
  const int skipped = period > 0 ? (step - end_) / period : long_seasons;
  for (int k = skipped; k < long_seasons; ++k)
    rises[k - skipped] = (at(earlier(step, (k + 1) * period)) - long_means_[k]) / scale_;
  const double unusual = std::isnan(usual) ? 0 : usual;
  const double then = skipped < long_seasons ? at(earlier(step, (skipped + 1) * period)) : NAN;
  const double lately = skipped < long_seasons ? at(end_ - 1) - at(end_ - 1 - (skipped + 1) * period) : NAN;
  for (const double forecast : {rises[0], mean_of(rises), measure(then), measure(then + lately)})
    to[slot++] = simple(forecast - unusual);
  to.insert(to.end(), {tame(rises[1] - unusual), tame(rises[2] - unusual), is_known(rises[0]), is_known(rises[1])});
}

void Window::write_calendar(int step, std::vector<float>& to) const {
  const double time = series_->times.empty() ? NAN : series_->times[step].local;
  for (const double cycle : design_->cycles) {
    const auto angle = static_cast<float>(2 * std::numbers::pi * std::fmod(time, cycle) / cycle);
    const float sine = std::sin(angle);
    const float cosine = std::cos(angle);
    to.insert(to.end(), {tame(sine), tame(cosine), tame(2 * sine * cosine), tame(cosine * cosine - sine * sine)});
  }
  if (design_->grid.unit == TimeGrid::Unit::month)
    to.push_back(std::isnan(time) ? 0 : tame(Day::at(time).days_in_month - days_in_year / 12));
}

void Window::write_covariates(int step, std::vector<float>& to) const {
  const int lag = design_->season * ((step - end_) / design_->season + 1);
  for (std::size_t k = 0; k < design_->covariates.size(); ++k) {
    const Role role = design_->covariates[k].role;
    if (role == Role::constant || is_category(design_->encoder.features[k])) continue;
    const auto departure = [&](int at) { return covariate(k, at) - habits_[k].mean; };
    if (role == Role::known) {
      const double now = covariate(k, step);
      to.insert(to.end(), {tame(now), is_known(now), tame(departure(step)), tame(habits_[k].slope * departure(step)),
                           tame(departure(step - 1)), tame(departure(step - lag))});
    } else {
      // An indicator leads the target by a fixed number of steps, so these count back from the step that is forecast.
      for (int back = 1; back <= covariate_lags; ++back) to.push_back(tame(departure(step - back)));
    }
  }
  to.insert(to.end(), codes_.begin(), codes_.end());
  for (std::size_t k = 0; k < design_->covariates.size(); ++k) {
    const ColumnCode& code = design_->encoder.features[k];
    if (design_->covariates[k].role != Role::known || !is_category(code)) continue;
    for (const int back : {0, 1, lag}) {
      const double index = covariate(k, step - back);
      to.push_back(static_cast<float>(std::isnan(index) ? static_cast<double>(code.labels.size()) : index));
    }
  }
}

void Window::write(int step, std::vector<float>& to) const {
  const double ahead = step - end_ + 1;
  const std::size_t start = to.size();
  to.insert(to.end(), levels_.begin(), levels_.end());
  const double slope = (means_[0] - means_[1]) / scale_ / block_;
  to.push_back(simple(slope * (ahead + (block_ - 1) / 2.0)));
  Mean effect;
  for (std::size_t k = 0; k < habits_.size(); ++k) {
    if (habits_[k].slope != 0) effect.add(habits_[k].slope * (covariate(k, step) - habits_[k].mean));
  }
  to.push_back(simple(effect.sum));
  const std::size_t next = to.size();
  to.resize(start + simple_forecasts);
  write_seasons(step, to, next);
  to.insert(to.end(), summary_.begin(), summary_.end());
  to.insert(to.end(),
            {tame(std::log(ahead) - 1.5), tame(2 / ahead), tame(2 * ahead / design_->options.horizon - 1, 3)});
  write_calendar(step, to);
  write_covariates(step, to);
}

Interval Window::measured(double value) const {
  constexpr double farthest = 1000;
  const double middle = std::clamp(measure(value), -farthest, farthest);
  // Rounding that is fine beside the spread counts as none.
  const double half = support_.is_whole && scale_ < 100 ? 0.5 / scale_ : 0;
  return {support_.is_non_negative && value == 0 ? -INFINITY : middle - half, middle + half};
}

}  // namespace mixden::detail
