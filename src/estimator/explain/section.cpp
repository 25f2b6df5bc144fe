#include "estimator/explain/section.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "core/text.hpp"
#include "estimator/explain/wording.hpp"
#include "evaluation/classes.hpp"
#include "evaluation/report/markup.hpp"

namespace mixden::detail {
namespace {

constexpr std::size_t most_plotted = 4;
constexpr std::size_t most_plotted_categories = 8;
constexpr std::array class_colours{colours::model, colours::data, std::string_view("#1b9e77"),
                                   std::string_view("#7b3294")};
using Height = std::function<double(const CurvePoint&)>;

/// The points of one feature's curve along an axis: numbers where they lie, and categories side by side.
class Track {
 public:
  explicit Track(const Driver& driver) : axis_{driver.name, {}} {
    are_numbers_ =
        std::ranges::count_if(driver.curve, [](const CurvePoint& each) { return !std::isnan(each.value); }) > 2;
    for (const CurvePoint& point : driver.curve) {
      if (are_numbers_ ? std::isnan(point.value) : points_.size() == most_plotted_categories) continue;
      places_.push_back(are_numbers_ ? point.value : static_cast<double>(points_.size()));
      points_.push_back(&point);
    }
    const double margin = are_numbers_ ? 0 : 0.5;
    axis_.range = {places_.front() - margin, places_.back() + margin};
    for (std::size_t k = 0; k < points_.size() && !are_numbers_; ++k)
      axis_.marks.push_back({places_[k], points_[k]->label});
    if (are_numbers_ && driver.is_date) {
      for (const std::size_t k : {points_.size() / 3, points_.size() * 3 / 4})
        axis_.marks.push_back({places_[k], std::string(leading_bytes(points_[k]->label, 10))});
    } else if (are_numbers_) {
      axis_.knee = knee_for(places_);
    }
  }

  const std::vector<const CurvePoint*>& points() const { return points_; }
  Plot plot(const Axis& up) const { return {axis_, up, 340, 250}; }

  void band(Plot& plot, std::size_t low, std::size_t high, std::string_view colour) const {
    std::vector<Interval> ranges;
    ranges.reserve(points_.size());
    for (const CurvePoint* point : points_) ranges.push_back({point->quantiles[low], point->quantiles[high]});
    if (are_numbers_) return plot.band(places_, ranges, colour);
    for (std::size_t k = 0; k < ranges.size(); ++k) plot.box({places_[k] - 0.3, places_[k] + 0.3}, ranges[k], colour);
  }

  void line(Plot& plot, const Height& height, std::string_view colour, bool is_joined = true) const {
    std::vector<double> heights(points_.size());
    std::ranges::transform(points_, heights.begin(), [&](const CurvePoint* point) { return height(*point); });
    are_numbers_&& is_joined ? plot.line(places_, heights, colour) : plot.dots(places_, heights, colour);
  }

 private:
  Axis axis_;
  bool are_numbers_;
  std::vector<const CurvePoint*> points_;
  std::vector<double> places_;
};

/// One range for the plots of all features, so that their effects can be compared.
Interval range_of(const std::vector<Track>& tracks, const std::vector<Height>& heights, bool from_zero) {
  Interval range = from_zero ? Interval{0, 0} : Interval{INFINITY, -INFINITY};
  for (const Track& track : tracks) {
    for (const CurvePoint* point : track.points()) {
      for (const Height& height : heights)
        range = {std::min(range.low, height(*point)), std::max(range.high, height(*point))};
    }
  }
  const double margin = (range.high - range.low) / 20;
  return {range.low == 0 ? 0 : range.low - margin, range.high + margin};
}

double centre_of(const CurvePoint& point) { return point.aspects.centre; }
double spread_of(const CurvePoint& point) { return point.aspects.spread; }

Plot classes_plot(const Explanation& explanation, const std::vector<Track>& tracks, const Track& track) {
  std::vector<double> shares(explanation.classes.size());
  for (const CurvePoint& point : explanation.features[0].curve) {
    for (std::size_t k = 0; k < shares.size(); ++k) shares[k] += point.share * point.probabilities[k];
  }
  std::vector<int> shown = shares.size() == 2 ? std::vector{1} : ranked_classes(shares);
  shown.resize(std::min(shown.size(), class_colours.size()));
  std::vector<Height> heights;
  heights.reserve(shown.size());
  for (const int k : shown) heights.emplace_back([k](const CurvePoint& point) { return point.probabilities[k]; });
  Plot plot = track.plot({"probability", range_of(tracks, heights, true)});
  for (std::size_t k = 0; k < shown.size(); ++k) {
    track.line(plot, heights[k], class_colours[k]);
    plot.legend(shortened(explanation.classes[shown[k]], 7), class_colours[k]);
  }
  return plot;
}

Plot centre_plot(const Explanation& explanation, const std::vector<Track>& tracks, const Track& track) {
  const AspectNames& names = explanation.names;
  if (!explanation.classes.empty()) return classes_plot(explanation, tracks, track);
  if (explanation.band_levels.empty()) {
    Plot plot = track.plot({names.target, {-3.3, 3.3}});
    track.line(plot, centre_of, colours::data, false);
    plot.legend(names.centre, colours::data);
    return plot;
  }
  const Height lowest = [](const CurvePoint& point) { return point.quantiles.front(); };
  const Height highest = [](const CurvePoint& point) { return point.quantiles.back(); };
  Plot plot = track.plot({names.target, range_of(tracks, {lowest, highest, centre_of}, false)});
  track.band(plot, 0, 4, colours::outer);
  track.band(plot, 1, 3, colours::inner);
  track.line(plot, centre_of, colours::data);
  plot.legend(names.centre, colours::data);
  plot.legend("50%", colours::inner);
  plot.legend("90%", colours::outer);
  return plot;
}

}  // namespace

std::string drivers_section(const Explanation& explanation, std::size_t features) {
  const std::vector<Driver>& drivers = explanation.features;
  std::string html = fmt::format("<h2>What drives {}</h2>\n", markup_text(explanation.names.target));
  for (const std::string& line : drivers_summary(explanation)) html += paragraph(line);
  html += table(drivers_table(explanation));
  if (features > drivers.size())
    html += paragraph(fmt::format("These are the {} of {} features with the highest scores.", drivers.size(), features),
                      "hint");
  for (const std::string& line : drivers_key(explanation)) html += paragraph(line, "hint");

  // The feature that moves the spread most is always among those plotted.
  const auto widest = std::ranges::max_element(drivers, {}, [](const Driver& each) { return each.effects.spread; });
  std::vector<Track> tracks;
  for (auto driver = drivers.begin(); driver != drivers.end(); ++driver) {
    if (driver == widest || tracks.size() + (driver < widest ? 1 : 0) < most_plotted) tracks.emplace_back(*driver);
  }
  std::string centres;
  std::string spreads;
  for (const Track& track : tracks) {
    centres +=
        fmt::format("<div>{}</div>\n", centre_plot(explanation, tracks, track).svg("The prediction along a feature"));
    Plot plot = track.plot({"spread", range_of(tracks, {spread_of}, true)});
    track.line(plot, spread_of, colours::model);
    plot.legend(explanation.names.spread, colours::model);
    spreads += fmt::format("<div>{}</div>\n", plot.svg("The spread along a feature"));
  }
  html += strip("The prediction along each feature", centres,
                "One feature is set to each value, with the others as they are, and the predictions' own measures are "
                "averaged over the rows. "
                "Only the commonest categories and classes are shown. This is what the model does, which need not be "
                "cause and effect.");
  return html + strip("The spread along each feature", spreads,
                      "A level line means that the feature leaves the uncertainty as it is.");
}

}  // namespace mixden::detail
