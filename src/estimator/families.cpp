#include "estimator/families.hpp"

#include <array>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace mixden::detail {
namespace {

Head normal(int targets, double scale_floor) {
  // Beyond this, a full covariance has more outputs than most tables can pin down.
  constexpr int most_correlated = 8;
  if (targets == 1) return heads::normal(scale_floor);
  return targets <= most_correlated ? heads::multivariate_normal(targets, scale_floor)
                                    : heads::independent(targets, heads::normal(scale_floor));
}

constexpr std::array families{Family{"normal", Family::Units::shift_and_scale, normal}};

}  // namespace

const Family& family_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Family& family : families) {
    if (family.name == name) return family;
    names.emplace_back(family.name);
  }
  fail<ArgumentError>("\"{}\" is not a known family; choose from {}", printable(name), list_names(names, names.size()));
}

}  // namespace mixden::detail
