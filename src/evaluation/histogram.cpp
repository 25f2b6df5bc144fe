#include "evaluation/histogram.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <set>

#include "core/fail.hpp"
#include "core/moments.hpp"

namespace mixden::detail {
namespace {

using Rest = Footing::Rest;

/// No bin has fewer rows, so that a saved model gives away no single row's value.
constexpr std::size_t fewest = 5;

double wrapped(double angle) { return std::remainder(angle, 2 * std::numbers::pi); }

/// One value for a sighting: its finite end, or the middle if both ends are finite.
double place_of(const Sighting& sighting) {
  if (std::isinf(sighting.low) || std::isinf(sighting.high))
    return std::isinf(sighting.low) ? sighting.high : sighting.low;
  return std::midpoint(sighting.low, sighting.high);
}

/// The end of each run of the sorted values that is to be a bin. Equal values stay together.
std::vector<std::size_t> cuts_of(const std::vector<Sighting>& sorted, bool has_density) {
  const std::size_t count = sorted.size();
  const auto usual = static_cast<std::size_t>(std::pow(static_cast<double>(count), 2.0 / 3) / 2);
  const auto end_of_tie = [&](std::size_t at) -> std::size_t {
    return std::ranges::upper_bound(sorted, sorted[at].low, {}, &Sighting::low) - sorted.begin();
  };
  // A bin of equal values and their roundings would be a spike, higher than a model's floor lets it have.
  const double quartiles = sorted[count * 3 / 4].low - sorted[count / 4].low;
  const auto is_too_narrow = [&](std::size_t first, std::size_t end) {
    return sorted[end].low - sorted[first].low < std::min(std::abs(sorted[first].low), quartiles) / 100;
  };
  std::vector<std::size_t> cuts;
  for (std::size_t first = 0, end = 0; end < count;) {
    end = end_of_tie(end);
    if (end - first < fewest || count - end < fewest || (has_density && is_too_narrow(first, end))) continue;
    // Bins shrink towards the ends, where the density changes fastest. A common value gets one of its own.
    const std::size_t wanted = std::min({usual, first, (count - first) / 2});
    if (end - first >= wanted || end_of_tie(end) - end >= std::max(wanted, fewest)) cuts.push_back(first = end);
  }
  cuts.push_back(count);
  return cuts;
}

}  // namespace

Footing Footing::of(const Marginal& marginal, std::size_t rows) {
  Footing footing;
  if (marginal.kind() == ValueKind::angle) return {{}, Rest::angle, {-std::numbers::pi, std::numbers::pi}};
  for (int k = 0; k < marginal.classes(); ++k) footing.masses.push_back(k);
  if (marginal.classes() > 0) return {footing.masses, Rest::none};

  const Law& law = *marginal.law();
  const bool is_whole = law.measure() == Measure::masses && law.is_whole(marginal.parameters(0));
  std::set<double> masses;
  footing.support = {INFINITY, -INFINITY};
  for (std::size_t row = 0; row < std::min<std::size_t>(rows, 64); ++row) {
    const auto [low, high] = law.support(marginal.parameters(row));
    footing.support = {std::min(footing.support.low, low), std::max(footing.support.high, high)};
    if (is_whole || law.measure() == Measure::density) continue;
    for (const Atom& atom : atoms_of(law, marginal.parameters(row))) masses.insert(atom.value);
  }
  // A binomial's upper end can differ from row to row.
  if (is_whole) return {{}, Rest::whole, {footing.support.low - 0.5, INFINITY}};
  footing.masses.assign(masses.begin(), masses.end());
  return footing;
}

Sighting sighting_of(const Rows& y, std::size_t row, int target, int targets, double weight) {
  const double low = y(row, target);
  const double high = y(row, y.width() - targets + target);
  return {std::isnan(low) ? -INFINITY : low, std::isnan(high) ? INFINITY : high, weight};
}

std::optional<Histogram> Histogram::learn(Footing footing, std::vector<Sighting> sightings) {
  std::erase_if(sightings, [](const Sighting& each) { return each.is_missing() || !(each.weight > 0); });
  if (sightings.size() < fewest) return std::nullopt;
  for (Sighting& each : sightings) {
    if (footing.rest == Rest::angle && each.is_exact()) each.low = each.high = wrapped(each.low);
  }
  Histogram histogram;
  histogram.footing_ = std::move(footing);
  if (histogram.footing_.rest != Rest::none) {
    histogram.cut_bins(sightings);
    histogram.add_bins_for_censored(sightings);
  }
  histogram.learn_shares(sightings);
  histogram.sum_distances();
  return histogram;
}

void Histogram::cut_bins(const std::vector<Sighting>& sightings) {
  std::vector<Sighting> values;
  for (const bool takes_all : {false, true}) {
    if (values.size() >= fewest) break;
    values.clear();
    for (const Sighting& each : sightings) {
      const double place = place_of(each);
      if (takes_all || (std::isfinite(each.high - each.low) && !std::ranges::binary_search(footing_.masses, place)))
        values.push_back({place, place, each.weight});
    }
  }
  std::ranges::sort(values, {}, &Sighting::low);
  // A model may wrongly rule out values that occur. The baseline does not follow it in that.
  auto& [least, most] = footing_.support;
  if (values.front().low < least) least = -INFINITY;
  if (values.back().low > most) most = INFINITY;

  const auto edge_at = [&](double x) { return footing_.rest == Rest::whole ? std::floor(x) + 0.5 : x; };
  for (std::size_t first = 0; const std::size_t end : cuts_of(values, footing_.rest != Rest::whole)) {
    Moments moments;
    for (std::size_t k = first; k < end; ++k) moments.add(values[k].low);
    const auto mean = static_cast<double>(moments.mean);
    const double start = first == 0 ? least : edge_at(std::midpoint(values[first - 1].low, values[first].low));
    if (first == 0 || (start > bins_.back().start && start < most))
      bins_.push_back({start, mean, std::sqrt(3 * static_cast<double>(moments.squares / moments.weight))});
    first = end;
  }
  if (bins_.size() > 1) return;
  // The only bin is cut in two at its mean.
  const auto [start, mean, reach] = bins_[0];
  const double step = std::max(reach / 2, 1e-6 * std::max(1.0, std::abs(mean)));
  const double middle = edge_at(mean);
  if (!(middle > least && middle < most)) footing_.support = {-INFINITY, INFINITY};
  bins_ = {{least, mean - step, step}, {middle, mean + step, step}};
}

// Values that are known only to lie beyond a bound may lie far beyond all that were seen.
void Histogram::add_bins_for_censored(const std::vector<Sighting>& sightings) {
  const double scale = (bins_.back().mean - bins_.front().mean) / 2;
  const auto beyond = [&](double edge, double mean) {
    const double x = 2 * mean - edge;
    return footing_.rest == Rest::whole ? std::floor(x) + 0.5 : x;
  };
  const double top = beyond(bins_.back().start, bins_.back().mean);
  const double bottom = beyond(bins_[1].start, bins_[0].mean);
  const auto is_open = [&](double Sighting::* end) {
    return std::ranges::any_of(sightings, [&](const Sighting& each) { return std::isinf(each.*end); });
  };
  if (is_open(&Sighting::high) && top > bins_.back().start && top < footing_.support.high)
    bins_.push_back({top, top + scale, scale});
  if (is_open(&Sighting::low) && bottom < bins_[1].start && bottom > footing_.support.low) {
    bins_[0].start = bottom;
    bins_.insert(bins_.begin(), {footing_.support.low, bottom - scale, scale});
  }
}

// A censored row is shared among the parts that could hold it, by Turnbull's (1976) iteration.
void Histogram::learn_shares(const std::vector<Sighting>& sightings) {
  constexpr std::size_t most_censored = 5000;
  double weight = 0;
  std::vector<const Sighting*> censored;
  std::vector<double> known(parts());
  for (const Sighting& each : sightings) {
    weight += each.weight;
    const auto mass = std::ranges::lower_bound(footing_.masses, each.low);
    if (!each.is_exact()) {
      censored.push_back(&each);
    } else if (mass != footing_.masses.end() && *mass == each.low) {
      known[mass - footing_.masses.begin()] += each.weight;
    } else if (!bins_.empty()) {
      const auto above = std::ranges::upper_bound(bins_.begin() + 1, bins_.end(), each.low, {}, &Bin::start);
      known[footing_.masses.size() + (above - bins_.begin()) - 1] += each.weight;
    }
  }
  // Half a row for each part leaves none impossible.
  for (double& each : known) each += weight / static_cast<double>(sightings.size()) / 2;

  const std::size_t stride = 1 + censored.size() / most_censored;
  std::vector<double> likelihoods;
  for (std::size_t row = 0; row < censored.size(); row += stride) {
    for (std::size_t part = 0; part < parts(); ++part) likelihoods.push_back(likelihood(part, *censored[row]));
  }
  shares_ = known;
  for (int round = 0; round < 100; ++round) {
    std::vector<double> next = known;
    for (std::size_t row = 0; row < censored.size(); row += stride) {
      const double* own = &likelihoods[row / stride * parts()];
      const double total = std::inner_product(shares_.begin(), shares_.end(), own, 0.0);
      const double factor = total > 0 ? censored[row]->weight * static_cast<double>(stride) / total : 0;
      for (std::size_t part = 0; part < parts(); ++part) next[part] += factor * shares_[part] * own[part];
    }
    shares_ = std::move(next);
  }
  const double total = std::accumulate(shares_.begin(), shares_.end(), 0.0);
  for (double& share : shares_) share /= total;
}

// In an outer bin the distance d from the inner edge has the survival function (s / (s + d))², whose mean is s.
double Histogram::within_bin(std::size_t bin, Interval range) const {
  const double start = bins_[bin].start;
  const double end = end_of(bin);
  const bool is_point = range.low == range.high;
  const bool is_last = bin + 1 == bins_.size();
  if (range.high < start || range.low > end || (range.low == end && !is_last)) return 0;
  range = {std::max(range.low, start), std::min(range.high, end)};
  if (bin > 0 && !is_last) return (is_point ? 1 : range.high - range.low) / (end - start);
  const double edge = is_last ? start : end;
  const double scale = std::max(std::abs(bins_[bin].mean - edge), 1e-12 * std::max(1e-100, std::abs(edge)));
  const auto beyond = [&](double x) { return std::pow(scale / (scale + std::abs(x - edge)), 2); };
  const double whole = std::abs(beyond(start) - beyond(end));
  if (is_point) return 2 * beyond(range.low) / (scale + std::abs(range.low - edge)) / whole;
  return std::abs(beyond(range.low) - beyond(range.high)) / whole;
}

double Histogram::likelihood(std::size_t part, const Sighting& sighting) const {
  const auto [low, high, weight] = sighting;
  const std::vector<double>& masses = footing_.masses;
  if (part < masses.size()) return low <= masses[part] && masses[part] <= high ? 1 : 0;
  const std::size_t bin = part - masses.size();
  if (footing_.rest == Rest::whole)
    return std::ceil(low) <= std::floor(high) ? within_bin(bin, {std::ceil(low) - 0.5, std::floor(high) + 0.5}) : 0;
  if (!sighting.is_exact()) return within_bin(bin, {low, high});
  const double value = footing_.rest == Rest::angle ? wrapped(low) : low;
  return std::ranges::binary_search(masses, value) ? 0 : within_bin(bin, {value, value});
}

double Histogram::log_prob(const Sighting& sighting) const {
  if (sighting.is_missing()) return 0;
  double total = 0;
  for (std::size_t part = 0; part < parts(); ++part) total += shares_[part] * likelihood(part, sighting);
  return std::log(total);
}

double Histogram::mean_distance(double value) const {
  double total = 0;
  std::size_t part = 0;
  for (const double mass : footing_.masses) total += shares_[part++] * std::abs(mass - value);
  for (const auto& [start, mean, reach] : bins_) {
    const double distance = std::abs(mean - value);
    total += shares_[part++] * (distance < reach ? (distance * distance / reach + reach) / 2 : distance);
  }
  return total;
}

void Histogram::sum_distances() {
  std::size_t part = 0;
  for (const double mass : footing_.masses) mutual_distance_ += shares_[part++] * mean_distance(mass);
  // The distance is piecewise quadratic, so Gauss's two points are exact for a bin that overlaps no other.
  for (const auto& [start, mean, reach] : bins_) {
    const double step = reach * std::numbers::inv_sqrt3;
    mutual_distance_ += shares_[part++] * (mean_distance(mean - step) + mean_distance(mean + step)) / 2;
  }
}

double Histogram::crps(double value) const { return std::max(0.0, mean_distance(value) - mutual_distance_ / 2); }

Json Histogram::to_json() const {
  Json json{{"rest", static_cast<int>(footing_.rest)},
            {"masses", footing_.masses},
            {"end", number_to_json(footing_.support.high)},
            {"bins", Json::array()},
            {"shares", shares_}};
  for (const auto& [start, mean, reach] : bins_)
    json["bins"].push_back(Json::array({number_to_json(start), number_to_json(mean), number_to_json(reach)}));
  return json;
}

Histogram Histogram::from_json(const Json& json) {
  constexpr std::string_view what = "the model's baseline";
  Histogram histogram;
  Footing& footing = histogram.footing_;
  std::vector<Bin>& bins = histogram.bins_;
  footing.rest = static_cast<Rest>(as_position(member(json, "rest", what), 4, what));
  footing.masses = as_numbers(member(json, "masses", what), what);
  footing.support.high = as_number(member(json, "end", what), what);
  histogram.shares_ = as_numbers(member(json, "shares", what), what);
  bool is_sound = std::ranges::is_sorted(footing.masses) &&
                  std::ranges::all_of(histogram.shares_, [](double share) { return share >= 0 && share <= 1; });
  for (const Json& each : as_array(member(json, "bins", what), what)) {
    const std::vector<double> numbers = as_numbers(each, what);
    is_sound = is_sound && numbers.size() == 3 && numbers[0] < footing.support.high &&
               (bins.empty() || numbers[0] > bins.back().start) && !std::isnan(numbers[1]) && numbers[2] >= 0;
    if (is_sound) bins.push_back({numbers[0], numbers[1], numbers[2]});
  }
  if (!is_sound || bins.size() == 1 || histogram.shares_.size() != histogram.parts())
    fail<DataError>("{} is damaged", what);
  histogram.sum_distances();
  return histogram;
}

}  // namespace mixden::detail
