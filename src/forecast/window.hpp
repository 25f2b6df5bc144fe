#pragma once

#include <array>

#include "forecast/panel.hpp"

namespace mixden::detail {

inline constexpr int longest_season = 10'000'000;

/// The past of a series at one time, and from that the network's input for each later step. This is the only code that
/// reads a series for a forecast, and of the steps from `origin` on it reads only the times and the known columns.
///
/// Values are measured from the recent mean in units of the recent spread, so that one network serves every level.
/// Those are the window's units. The first inputs are simple forecasts, which the network blends; the last are the
/// codes of categories.
class Window {
 public:
  static constexpr int simple_forecasts = 20;

  /// The past is the steps from `first` to before `origin`. The design and the series must outlive it.
  Window(const ForecastDesign& design, const Series& series, Support support, int first, int origin);

  static int width(const ForecastDesign& design);
  /// How many codes each of the last inputs can have. The last code is for what is unknown.
  static std::vector<int> code_counts(const ForecastDesign& design);

  /// Appends the input for one of the series' steps.
  void write(int step, std::vector<float>& to) const;
  /// In the window's units, the range that would be recorded as this value: counts are rounded, and 0 may be cut off.
  Interval measured(double value) const;
  double value_at(double measure) const { return centre_ + scale_ * measure; }

  const Series& series() const { return *series_; }
  int origin() const { return origin_; }
  Support support() const { return support_; }
  /// From −1 to 1: how far a surprise in the past carried over to the next step.
  double persistence() const { return persistence_; }

 private:
  static constexpr int blocks = 8;
  static constexpr int long_seasons = 4;

  /// How a covariate of numbers behaved in the past.
  struct Habit {
    double mean;
    /// The target's change, in the window's units, for a unit of the covariate.
    double slope;
  };

  /// NaN outside the past.
  double at(int step) const { return step >= first_ && step < end_ ? series_->values[step] : NAN; }
  double measure(double value) const { return (value - centre_) / scale_; }
  /// The mean of the `block_` steps before `end`.
  double block_mean(int end) const;
  double level_at(int step) const;
  /// The step that is `lag` steps earlier by the local clock, which differs from step − lag across daylight saving.
  int earlier(int step, int lag) const;
  /// How far the values at the same phase of earlier seasons stood from their level, the latest first.
  std::array<double, blocks> swings(int step) const;
  double covariate(std::size_t column, int step) const;

  void find_scale();
  void summarise();
  void summarise_covariates();
  /// Puts the seasonal simple forecasts into `to` from `slot` on, and appends the other seasonal inputs.
  void write_seasons(int step, std::vector<float>& to, std::size_t slot) const;
  void write_calendar(int step, std::vector<float>& to) const;
  void write_covariates(int step, std::vector<float>& to) const;

  const ForecastDesign* design_;
  const Series* series_;
  Support support_;
  int first_;
  int origin_;
  /// One past the last value.
  int end_;
  /// The steps in a block: a whole number of seasons, and at least six.
  int block_;
  /// Long stretches are summarised from one step in every `stride_`.
  int stride_;
  /// How many of the latest steps give the scale and the summary.
  int context_;
  double centre_ = 0;
  double scale_ = 1;
  double persistence_ = 0;
  /// The means of consecutive blocks, and of blocks a long season apart, the latest first.
  std::array<double, blocks> means_{};
  std::array<double, long_seasons> long_means_{};
  /// What is the same for every step: simple forecasts, other inputs, and codes.
  std::vector<float> levels_;
  std::vector<float> summary_;
  std::vector<float> codes_;
  std::vector<Habit> habits_;
};

}  // namespace mixden::detail
