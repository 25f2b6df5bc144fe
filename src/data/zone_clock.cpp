#include "data/zone_clock.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mixden::detail {
namespace {

constexpr double day_minutes = 1440;

}  // namespace

Moment ZoneClock::read(const Moment& moment) const {
  if (instants.empty()) return moment;
  // Outside the times that were seen, summer time is where it was in the nearest year that was.
  double instant = moment.universal;
  if (instants.back() - instants.front() >= year_days) {
    const double beyond = instant - std::clamp(instant, instants.front(), instants.back());
    instant -= std::copysign(year_days * std::ceil(std::abs(beyond) / year_days), beyond);
  }
  const auto later = std::ranges::upper_bound(instants, instant) - instants.begin();
  const double offset = offsets[std::max<std::ptrdiff_t>(later - 1, 0)] / day_minutes;
  if (moment.has_zone) return {moment.universal + offset, moment.universal, true};
  return {moment.local, moment.local - offset, true};
}

void ZoneWatch::add(const Moment& moment) {
  if (!moment.has_zone) return;
  const Sighting seen{moment.universal, std::round((moment.local - moment.universal) * day_minutes)};
  auto& [first, last] = days_.try_emplace(std::floor(seen.instant), seen, seen).first->second;
  if (seen.instant < first.instant) first = seen;
  if (seen.instant > last.instant) last = seen;
}

ZoneClock ZoneWatch::clock() const {
  if (days_.empty()) return {};
  Sighting before = days_.begin()->second.first;
  ZoneClock clock{{before.instant}, {before.offset}};
  for (const auto& [day, ends] : days_) {
    for (const Sighting& seen : {ends.first, ends.second}) {
      if (seen.offset != before.offset) {
        clock.instants.push_back(std::midpoint(before.instant, seen.instant));
        clock.offsets.push_back(seen.offset);
      }
      before = seen;
    }
  }
  const double years = (before.instant - clock.instants[0]) / ZoneClock::year_days;
  if (static_cast<double>(clock.instants.size()) > 4 + 3 * years) return {{before.instant}, {0}};
  clock.instants.push_back(before.instant);
  clock.offsets.push_back(before.offset);
  return clock;
}

}  // namespace mixden::detail
