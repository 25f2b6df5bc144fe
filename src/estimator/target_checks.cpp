#include "estimator/target_checks.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"
#include "estimator/families.hpp"
#include "estimator/target_bounds.hpp"

namespace mixden::detail {
namespace {

[[noreturn]] void reject(const Table& table, std::size_t row, const std::string& column, std::string_view expected) {
  fail<DataError>("{}: \"{}\" is {}; {}", table.place(row), printable(column), table.column(column).values[row],
                  expected);
}

void check_shares(const Table& table, const Rows& values) {
  for (std::size_t row = 0; row < values.rows(); ++row) {
    double total = 0;
    for (int k = 0; k < values.width(); ++k) total += values(row, k);
    // The distribution allows 1e-5, of which float32 uses some.
    if (std::abs(total - 1) > 9e-6) {
      fail<DataError>("{}: the targets sum to {}; for the dirichlet family they must sum to 1", table.place(row),
                      total);
    }
  }
}

}  // namespace

std::vector<Size> sizes_of(const EstimatorOptions& options) {
  std::vector<Size> sizes;
  if (const auto column = trials_column(options)) sizes.push_back({*column, "trials", domains::count});
  if (!options.exposure.empty()) sizes.push_back({options.exposure, "an exposure", domains::positive});
  return sizes;
}

void check_size(const Size& size, const Table& table) {
  const std::vector<double> values = table.numbers({size.column}).values();
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!size.domain.contains(values[row]))
      reject(table, row, size.column, fmt::format("{} must be {}", size.what, size.domain.description));
  }
}

void check_targets(const EstimatorOptions& options, const Table& table, const Rows& values) {
  for (const Size& size : sizes_of(options)) check_size(size, table);
  const auto column = trials_column(options);
  const std::vector<double>* trials = column ? &table.column(*column).values : nullptr;
  const double most = trials_number(options).value_or(INFINITY);
  const std::vector<FamilyChoice> choices = family_choices(options);
  const std::vector<Interval> bounds = bounds_of(options);
  for (int k = 0; k < values.width(); ++k) {
    const auto& [name, family, with_zeros, has_masses] = choices[k];
    const bool takes_zero = with_zeros != nullptr || has_masses;
    for (std::size_t row = 0; row < values.rows(); ++row) {
      const double value = values(row, k);
      if (!std::isnan(value) && !family->support.contains(value) && !(takes_zero && value == 0)) {
        reject(table, row, options.targets[k],
               fmt::format("for the {} family it must be {}{}", name, family->support.description,
                           takes_zero                     ? ", or 0"
                           : value == 0 && family->scalar ? fmt::format(" (hurdle_{} allows zeros)", family->name)
                                                          : ""));
      }
      if (value < bounds[k].low || value > bounds[k].high)
        reject(table, row, options.targets[k], fmt::format("its bounds are {} and {}", bounds[k].low, bounds[k].high));
      if (const double limit = trials ? (*trials)[row] : most; value > limit && family->name == "binomial")
        reject(table, row, options.targets[k], fmt::format("it must not exceed the {} trials", limit));
    }
  }
  if (choices[0].name == "dirichlet") check_shares(table, values);
}

}  // namespace mixden::detail
