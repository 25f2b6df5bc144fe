#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mixden/distribution.hpp"

namespace mixden::detail {

/// Any text as the content of an HTML or SVG element, or of a quoted attribute.
std::string markup_text(std::string_view text);

namespace colours {
inline constexpr std::string_view model = "#2166ac";
inline constexpr std::string_view data = "#d6480f";
inline constexpr std::string_view guide = "#6b7280";
inline constexpr std::string_view band = "#e5e7eb";
}  // namespace colours

struct Axis {
  std::string label;
  Interval range;
  /// Whether only whole numbers get ticks.
  bool is_whole = false;
};

/// One SVG chart, drawn in the data's units. What lies outside the axes is cut off.
class Plot {
 public:
  Plot(Axis x, Axis y, int width = 520, int height = 330);

  void box(Interval x, Interval y, std::string_view colour);
  void band(const std::vector<double>& x, const std::vector<Interval>& y, std::string_view colour);
  /// Points that are not finite are left out.
  void line(const std::vector<double>& x, const std::vector<double>& y, std::string_view colour, bool dashed = false);
  void dots(const std::vector<double>& x, const std::vector<double>& y, std::string_view colour);
  /// Fills the axes with equal cells, given column by column from the bottom left, each from 0 (white) to 1.
  void shade(const std::vector<std::vector<double>>& columns);
  void legend(std::string_view text, std::string_view colour);

  /// It also serves as a file of its own.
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
};

}  // namespace mixden::detail
