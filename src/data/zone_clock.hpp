#pragma once

#include <map>
#include <vector>

#include "data/dates.hpp"

// Daily habits follow the clock on the wall, but the same instant may be written in any zone. So a model keeps the
// clock of its training table, and reads every instant by that.
namespace mixden::detail {

struct ZoneClock {
  /// A year of whole weeks, since clocks change on the same day of the week each year.
  static constexpr double year_days = 364;

  /// From each of these instants on, in days since 1970, the clock is so many minutes ahead of universal time. The last
  /// instant is the latest that was seen. Both are empty if the training times named no zone.
  std::vector<double> instants{};
  std::vector<double> offsets{};

  /// The moment as this clock shows it. A time without a zone is taken to be on this clock.
  Moment read(const Moment& moment) const;
};

/// Learns the clock from the times of a column, in memory that grows only with their days.
class ZoneWatch {
 public:
  void add(const Moment& moment);
  /// The clock that the times follow; universal time if the rows are from several zones at once.
  ZoneClock clock() const;

 private:
  struct Sighting {
    double instant;
    double offset;
  };
  /// The first and the last sighting of each day.
  std::map<double, std::pair<Sighting, Sighting>> days_;
};

}  // namespace mixden::detail
