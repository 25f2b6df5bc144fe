#pragma once

#include "forecast/window.hpp"
#include "mixden/fit.hpp"

namespace mixden::detail {

/// The steps of a series before `end`.
struct Stretch {
  const Series* series;
  int end;
};

/// Training rows, each a window and one later value. They are cut when a batch needs them, so memory holds only the
/// series. A batch depends on the seed, the epoch and its place alone, so a run resumes to the same bits.
class WindowDraws {
 public:
  /// The design and the series must outlive it.
  WindowDraws(const ForecastDesign& design, const std::vector<Stretch>& stretches, const std::vector<Series>& simulated,
              std::uint64_t seed);

  std::size_t rows_per_epoch() const { return rows_per_epoch_; }
  RowBlock rows(std::int64_t epoch, std::size_t first, std::size_t count) const;

 private:
  struct Source {
    const Series* series;
    Support support;
    /// The steps that hold a value.
    std::vector<int> steps;
  };

  void add(const std::vector<Stretch>& stretches, double share, bool favours_large);

  const ForecastDesign& design_;
  std::uint64_t seed_;
  std::size_t rows_per_epoch_;
  std::vector<int> code_counts_;
  std::vector<Source> sources_;
  /// The cumulative probabilities with which the sources are drawn.
  std::vector<double> reach_;
};

/// Each series up to its last value.
std::vector<Stretch> whole(const std::vector<Series>& all);

}  // namespace mixden::detail
