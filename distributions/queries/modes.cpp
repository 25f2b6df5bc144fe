#include "distributions/queries/answer.hpp"
#include "distributions/queries/drawn_modes.hpp"
#include "distributions/queries/from_draws.hpp"
#include "distributions/queries/mode_search.hpp"
#include "graph/node.hpp"
#include "runtime/jobs.hpp"

namespace mixden {

using namespace detail;

Modes Distribution::modes(int count) const {
  require(count > 0 && count <= 4096, "the number of modes", count, "between 1 and 4096");
  const Distribution values = snapshot(*this, "modes");
  const std::size_t size = impl().event_size();
  const std::size_t places = rows() * size_of(join(batch_shape(), {count}));
  Buffer points(float64, places * size);
  Buffer heights(float64, places);
  const auto keep = [&](std::size_t index, const std::vector<Mode>& found) {
    for (std::size_t k = 0, place = index * count; k < static_cast<std::size_t>(count); ++k, ++place) {
      heights.set(place, k < found.size() ? found[k].log_prob : -INFINITY);
      for (std::size_t i = 0; i < size; ++i) points.set(place * size + i, k < found.size() ? found[k].value[i] : NAN);
    }
  };
  if (uses_draws(*this)) {
    const auto modes_of_row = drawn_modes(*this, count);
    run_jobs(rows(), 0, [&](std::size_t row) { keep(row, modes_of_row(row)); });
  } else {
    const ModeSearch search = mode_search(values, count);
    for_each_member(*this, search.parameters, [&](std::size_t index, const double* p) { keep(index, search.run(p)); });
  }
  const Shape shape = join(batch_shape(), {count});
  const auto row_count = has_rows(*this) ? std::optional(rows()) : std::nullopt;
  return {make_constant(std::move(points), join(shape, event_shape()), row_count),
          make_constant(std::move(heights), shape, row_count)};
}

std::vector<std::vector<Interval>> Distribution::highest_density_region(double level) const {
  require(level > 0 && level < 1, "the level of a region", level, "strictly between 0 and 1");
  if (!event_shape().empty()) {
    fail<ShapeError>("highest_density_region needs a scalar event, but the event shape is {}; ask marginal(i) for it",
                     to_string(event_shape()));
  }
  if (impl().measure(0) == Measure::mixed)
    fail<ArgumentError>("highest_density_region cannot compare the masses and the density of {}", to_string(*this));
  const PackedLaw packed = snapshot(*this, "highest_density_region").impl().law();
  std::vector<std::vector<Interval>> regions(rows() * size_of(batch_shape()));
  for_each_member(*this, packed.parameters, [&](std::size_t index, const double* p) {
    check_accepts(*packed.law, p);
    regions[index] = highest_density_region_of(*packed.law, p, level);
  });
  return regions;
}

}  // namespace mixden
