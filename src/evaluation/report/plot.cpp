#include "evaluation/report/plot.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace mixden::detail {
namespace {

constexpr int left_margin = 62;
constexpr int top_margin = 22;
constexpr int right_margin = 16;
constexpr int bottom_margin = 42;

/// Widens a range that is empty or not finite.
Axis with_width(Axis axis) {
  auto& [low, high] = axis.range;
  if (!std::isfinite(high - low)) axis.range = {0, 1};
  const double size = std::max(std::abs(low), std::abs(high));
  if (high - low > 1e-12 * size) return axis;
  const double margin = size > 0 ? size / 100 : 1;
  axis.range = {low - margin, high + margin};
  return axis;
}

/// Multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart.
std::vector<Tick> even_ticks_of(const Axis& axis, int most) {
  const auto [low, high] = axis.range;
  const double rough = std::max((high - low) / most, axis.is_whole ? 1.0 : 0.0);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
  const double size = std::max({std::abs(low), std::abs(high), step});
  const int digits = std::max(6, static_cast<int>(std::log10(size / step)) + 2);
  std::vector<Tick> ticks;
  for (int k = 0; k <= most; ++k) {
    const double value = (std::ceil(low / step - 1e-9) + k) * step + 0.0;
    if (value <= high + 1e-9 * step) ticks.push_back({value, fmt::format("{:.{}g}", value, digits)});
  }
  return ticks;
}

/// Zero and the powers of ten, with their triples if there is room.
std::vector<Tick> bent_ticks_of(const Axis& axis, int most) {
  const double first = std::ceil(std::log10(axis.knee) - 0.2);
  const double decades = std::log10(axis.range.high) - first;
  const int stride = 1 + static_cast<int>(decades / most);
  std::vector<double> values{0};
  if (const double triple = 3 * std::pow(10, first - 1); 2 * decades < most && triple > 0.7 * axis.knee)
    values.push_back(triple);
  for (int k = 0; k <= decades; k += stride) {
    values.push_back(std::pow(10, first + k));
    if (2 * decades < most) values.push_back(3 * values.back());
  }
  std::vector<Tick> ticks;
  for (const double value : values) {
    if (value >= axis.range.low && value <= axis.range.high) ticks.push_back({value, fmt::format("{:.6g}", value)});
  }
  return ticks;
}

/// The axis's own marks, or else at least two ticks, since one shows no scale.
std::vector<Tick> ticks_of(const Axis& axis, int most) {
  if (!axis.marks.empty()) return axis.marks;
  std::vector<Tick> ticks = axis.knee > 0 ? bent_ticks_of(axis, most) : std::vector<Tick>();
  for (int more = most; ticks.size() < 2 && more < most + 5; ++more) ticks = even_ticks_of(axis, more);
  return ticks;
}

}  // namespace

double knee_for(std::vector<double> values) {
  if (std::ranges::any_of(values, [](double value) { return value < 0; })) return 0;
  std::erase_if(values, [](double value) { return !(value > 0 && std::isfinite(value)); });
  std::ranges::sort(values);
  if (values.empty() || values.back() < 10 * values[values.size() / 2]) return 0;
  return std::max(values[values.size() / 10], values.back() / 1e9);
}

std::string shortened(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  return fmt::format("{}…", leading_bytes(text, most));
}

std::string markup_text(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else {
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return result;
}

Plot::Plot(Axis x, Axis y, int width, int height)
    : x_(with_width(std::move(x))),
      y_(with_width(std::move(y))),
      width_(width),
      height_(height),
      inner_width_(width - left_margin - right_margin),
      inner_height_(height - top_margin - bottom_margin) {}

double Plot::left(double x) const { return inner_width_ * std::clamp(x_.share_of(x), -20.0, 20.0); }

double Plot::top(double y) const { return inner_height_ * std::clamp(1 - y_.share_of(y), -20.0, 20.0); }

void Plot::box(Interval x, Interval y, std::string_view colour) {
  marks_ += fmt::format(R"(<path d="M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}z" fill="{}"/>)", left(x.low), top(y.low),
                        left(x.high), top(y.high), left(x.low), colour);
}

void Plot::band(const std::vector<double>& x, const std::vector<Interval>& y, std::string_view colour) {
  std::string points;
  for (std::size_t k = 0; k < x.size(); ++k) points += fmt::format("{:.1f},{:.1f} ", left(x[k]), top(y[k].low));
  for (std::size_t k = x.size(); k-- > 0;) points += fmt::format("{:.1f},{:.1f} ", left(x[k]), top(y[k].high));
  marks_ += fmt::format(R"(<polygon points="{}" fill="{}"/>)", points, colour);
}

void Plot::line(const std::vector<double>& x, const std::vector<double>& y, std::string_view colour, bool dashed) {
  std::string points;
  for (std::size_t k = 0; k < x.size(); ++k) {
    if (std::isfinite(x[k]) && std::isfinite(y[k])) points += fmt::format("{:.1f},{:.1f} ", left(x[k]), top(y[k]));
  }
  marks_ += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-linejoin="round" {}/>)", points, colour,
                        dashed ? R"(stroke-dasharray="4 3")" : R"(stroke-width="1.8")");
}

void Plot::dots(const std::vector<double>& x, const std::vector<double>& y, std::string_view colour) {
  std::string path;
  for (std::size_t k = 0; k < x.size(); ++k) {
    if (std::isfinite(x[k]) && std::isfinite(y[k])) path += fmt::format("M{:.1f} {:.1f}h0", left(x[k]), top(y[k]));
  }
  marks_ +=
      fmt::format(R"(<path d="{}" stroke="{}" stroke-width="{}" stroke-linecap="round" opacity=".8"/>)", path, colour,
                  x.size() > 1000  ? 1.8
                  : x.size() > 200 ? 2.6
                  : x.size() > 30  ? 4
                                   : 7);
}

void Plot::observations(std::vector<double> x, std::vector<double> y) {
  const auto pin = [](double& value, const Axis& axis) {
    const double share = axis.share_of(value);
    if (!(share < 0 || share > 1)) return false;
    value = axis.value_at(share < 0 ? 0.005 : 0.995);
    return true;
  };
  for (std::size_t k = 0; k < x.size(); ++k) {
    const bool is_pinned_across = pin(x[k], x_);
    if ((pin(y[k], y_) || is_pinned_across) && !std::isnan(x[k])) ++dots_on_edge_;
  }
  dots(x, y, colours::data);
}

std::string Plot::caveats() const {
  std::string text;
  for (const Axis* axis : {&x_, &y_}) {
    if (axis->knee > 0)
      text += fmt::format(" The {} scale is logarithmic, except near 0.", axis == &x_ ? "horizontal" : "vertical");
  }
  if (dots_on_edge_ > 0)
    text += fmt::format(" {} dot(s) lie beyond the axes, and are drawn on the edge.", dots_on_edge_);
  return text;
}

void Plot::shade(const std::vector<std::vector<double>>& columns) {
  constexpr int shades = 14;
  constexpr std::array darkest{0x4a, 0x8b, 0xc9};
  // A path for each shade, with a stroke for each run of cells, keeps the page small.
  std::array<std::string, shades + 1> paths;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::vector<double>& cells = columns[column];
    const auto shade_of = [&](std::size_t k) {
      return cells[k] > 0 ? std::lround(std::min(cells[k], 1.0) * shades) : 0;
    };
    for (std::size_t first = 0, end = 0; first < cells.size(); first = end) {
      while (end < cells.size() && shade_of(end) == shade_of(first)) ++end;
      paths[shade_of(first)] += fmt::format("M{} {}v{}", column, cells.size() - end, end - first);
    }
  }
  marks_ += fmt::format(R"svg(<g transform="scale({:.5f} {:.5f}) translate(.5)" shape-rendering="crispEdges">)svg",
                        inner_width_ / static_cast<double>(columns.size()),
                        inner_height_ / static_cast<double>(columns[0].size()));
  for (int k = 1; k <= shades; ++k) {
    const auto part = [&](int channel) { return 255 - (255 - darkest[channel]) * k / shades; };
    marks_ += fmt::format(R"(<path d="{}" stroke="#{:02x}{:02x}{:02x}"/>)", paths[k], part(0), part(1), part(2));
  }
  marks_ += "</g>";
}

void Plot::legend(std::string_view text, std::string_view colour) {
  const int x = left_margin + legend_width_;
  legend_ += fmt::format(R"(<path d="M{} 6h10v10h-10z" fill="{}"/><text x="{}" y="15">{}</text>)", x, colour, x + 14,
                         markup_text(text));
  legend_width_ += 28 + 6 * static_cast<int>(text.size());
}

std::string Plot::axes() const {
  std::string path = fmt::format("M0 0V{}H{}", inner_height_, inner_width_);
  std::string labels;
  std::vector<Tick> across = ticks_of(x_, inner_width_ / 50);
  if (std::ranges::any_of(across, [](const Tick& tick) { return tick.text.size() > 6; }))
    across = ticks_of(x_, std::max(2, inner_width_ / 110));
  // Names that have too little room take turns on two lines.
  const std::size_t room = inner_width_ / 7 / std::max<std::size_t>(x_.marks.size(), 1);
  const bool has_two_lines = std::ranges::any_of(x_.marks, [&](const Tick& tick) { return tick.text.size() > room; });
  for (int k = 0; const auto& [value, text] : across) {
    const int drop = has_two_lines ? (k++ % 2 == 0 ? 14 : 25) : 17;
    path += fmt::format("M{:.1f} {}v4", left(value), inner_height_);
    labels += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", left(value), inner_height_ + drop,
                          markup_text(has_two_lines ? shortened(text, 2 * room) : text));
  }
  for (const auto& [value, text] : ticks_of(y_, inner_height_ / 32)) {
    path += fmt::format("M0 {:.1f}h-4", top(value));
    labels += fmt::format(R"(<text x="-7" y="{:.1f}" text-anchor="end"{}>{}</text>)", top(value) + 4,
                          text.size() > 6 ? R"( textLength="41" lengthAdjust="spacingAndGlyphs")" : "", text);
  }
  return fmt::format(
      R"svg(<g transform="translate({} {})" text-anchor="middle"><path d="{}" fill="none" stroke="{}"/>{})svg"
      R"svg(<text x="{}" y="{}">{}</text><text transform="rotate(-90)" x="{}" y="-51">{}</text></g>)svg",
      left_margin, top_margin, path, colours::guide, labels, inner_width_ / 2,
      inner_height_ + (has_two_lines ? 39 : 35), markup_text(shortened(x_.label, inner_width_ / 7)), -inner_height_ / 2,
      markup_text(shortened(y_.label, inner_height_ / 6)));
}

std::string Plot::svg(std::string_view description) const {
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" role="img" aria-label="{2}" )"
                     R"(font-family="sans-serif" font-size="12" fill="#1f2937"><path d="M0 0H{0}V{1}H0z" fill="#fff"/>)"
                     R"(<svg x="{3}" y="{4}" width="{5}" height="{6}">{7}</svg>{8}{9}</svg>)",
                     width_, height_, markup_text(description), left_margin, top_margin, inner_width_, inner_height_,
                     marks_, axes(), legend_);
}

}  // namespace mixden::detail
