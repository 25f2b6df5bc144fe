#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "mixden/distribution.hpp"

namespace mixden::detail {

/// Any text as the content of an HTML or SVG element, or of a quoted attribute.
std::string markup_text(std::string_view text);

/// The text, cut to `most` bytes and an ellipsis if it is longer. It is never cut inside a UTF-8 sequence.
std::string shortened(std::string_view text, std::size_t most);

namespace colours {
inline constexpr std::string_view model = "#2166ac";
inline constexpr std::string_view data = "#d6480f";
inline constexpr std::string_view guide = "#6b7280";
inline constexpr std::string_view band = "#e5e7eb";
/// For the model's narrower and wider intervals.
inline constexpr std::string_view inner = "#6baed6";
inline constexpr std::string_view outer = "#c6dbef";
}  // namespace colours

struct Tick {
  double value;
  std::string text;
};

struct Axis {
  std::string label;
  Interval range;
  /// Whether only whole numbers get ticks.
  bool is_whole = false;
  /// If it is above 0, the scale is straight up to about here and logarithmic beyond.
  double knee = 0;
  /// Labelled places, such as categories. If there are any, they replace the ticks.
  std::vector<Tick> marks{};

  /// From 0 at the low end to 1 at the high end, and back.
  double share_of(double value) const { return (bent(value) - bent(range.low)) / (bent(range.high) - bent(range.low)); }
  double value_at(double share) const {
    const double place = std::lerp(bent(range.low), bent(range.high), share);
    return knee > 0 ? knee * std::sinh(place) : place;
  }
  double bent(double value) const { return knee > 0 ? std::asinh(value / knee) : value; }
};

/// An Axis::knee for amounts so skewed that a straight scale would show most of them as one; else 0.
double knee_for(std::vector<double> values);

/// One SVG chart, drawn in the data's units. What lies outside the axes is cut off.
class Plot {
 public:
  Plot(Axis x, Axis y, int width = 520, int height = 330);

  void box(Interval x, Interval y, std::string_view colour);
  void band(const std::vector<double>& x, const std::vector<Interval>& y, std::string_view colour);
  /// Points that are not finite are left out.
  void line(const std::vector<double>& x, const std::vector<double>& y, std::string_view colour, bool dashed = false);
  void dots(const std::vector<double>& x, const std::vector<double>& y, std::string_view colour);
  /// Dots of which none is lost: one beyond the axes is drawn on their edge, and the caveats say so.
  void observations(std::vector<double> x, std::vector<double> y);
  /// Fills the axes with equal cells, given column by column from the bottom left, each from 0 (white) to 1.
  void shade(const std::vector<std::vector<double>>& columns);
  void legend(std::string_view text, std::string_view colour);

  /// Sentences that the plot's caption must add, each after a space.
  std::string caveats() const;
  /// One `svg` element, which is also valid as a file of its own.
  std::string svg(std::string_view description) const;

 private:
  double left(double x) const;
  double top(double y) const;
  std::string axes() const;

  Axis x_;
  Axis y_;
  int width_;
  int height_;
  int inner_width_;
  int inner_height_;
  std::string marks_;
  std::string legend_;
  int legend_width_ = 0;
  std::size_t dots_on_edge_ = 0;
};

}  // namespace mixden::detail
