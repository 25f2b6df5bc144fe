#include "evaluation/report/plot.hpp"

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

Axis with_width(Axis axis) {
  auto& [low, high] = axis.range;
  if (!std::isfinite(high - low)) axis.range = {0, 1};
  const double size = std::max(std::abs(low), std::abs(high));
  if (high - low > 1e-12 * size) return axis;
  const double margin = size > 0 ? size / 100 : 1;
  axis.range = {low - margin, high + margin};
  return axis;
}

struct Tick {
  double value;
  std::string text;
};

/// Multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart.
std::vector<Tick> ticks_of(const Axis& axis, int most) {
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

/// It never ends inside a UTF-8 sequence.
std::string shortened(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  while (most > 0 && (static_cast<unsigned char>(text[most]) & 0xC0U) == 0x80U) --most;
  return fmt::format("{}…", text.substr(0, most));
}

}  // namespace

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

double Plot::left(double x) const {
  return inner_width_ * std::clamp((x - x_.range.low) / (x_.range.high - x_.range.low), -20.0, 20.0);
}

double Plot::top(double y) const {
  return inner_height_ * std::clamp((y_.range.high - y) / (y_.range.high - y_.range.low), -20.0, 20.0);
}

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
                                   : 4);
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
  for (const auto& [value, text] : across) {
    path += fmt::format("M{:.1f} {}v4", left(value), inner_height_);
    labels += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", left(value), inner_height_ + 17, text);
  }
  for (const auto& [value, text] : ticks_of(y_, inner_height_ / 32)) {
    path += fmt::format("M0 {:.1f}h-4", top(value));
    labels += fmt::format(R"(<text x="-7" y="{:.1f}" text-anchor="end"{}>{}</text>)", top(value) + 4,
                          text.size() > 6 ? R"( textLength="41" lengthAdjust="spacingAndGlyphs")" : "", text);
  }
  return fmt::format(
      R"svg(<g transform="translate({} {})" text-anchor="middle"><path d="{}" fill="none" stroke="{}"/>{})svg"
      R"svg(<text x="{}" y="{}">{}</text><text transform="rotate(-90)" x="{}" y="-51">{}</text></g>)svg",
      left_margin, top_margin, path, colours::guide, labels, inner_width_ / 2, inner_height_ + 35,
      markup_text(shortened(x_.label, inner_width_ / 7)), -inner_height_ / 2,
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
