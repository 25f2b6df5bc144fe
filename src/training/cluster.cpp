#include "mixden/cluster.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/hash.hpp"

// Every call begins with a sum of one fixed size, so a rank that has failed can answer whichever call the others make.
namespace mixden {

using namespace detail;

namespace {

/// A sum of up to this many doubles travels within that first sum, and needs no second one.
constexpr std::size_t most_riding = 29;

}  // namespace

Rows Cluster::share(const Rows& all) const {
  const std::size_t first = all.rows() * rank() / size();
  return all.subrows(first, all.rows() * (rank() + 1) / size() - first);
}

void Cluster::meet(Call call, std::size_t count, std::span<double> few, const std::string& message) {
  if (!failure_.empty()) throw Error(failure_);
  // The calls agree if their tags have no variance. Tags are small enough for that to be computed exactly.
  const auto tag = static_cast<double>(mix(count, 0) % 1021 * 8 + static_cast<unsigned>(call));
  std::array<double, most_riding + 3> sums{tag, tag * tag, call == Call::fail ? 1.0 : 0.0};
  std::ranges::copy(few, sums.begin() + 3);
  all_reduce(sums);
  if (sums[0] * sums[0] == size() * sums[1] && sums[2] == 0) {
    std::copy_n(sums.begin() + 3, few.size(), few.begin());
    return;
  }
  // If one rank failed and others left because of it, only the failure is reported.
  const std::vector<std::string> messages = all_gather(sums[2] == 0 || call == Call::fail ? message : "");
  const auto first = std::ranges::find_if_not(messages, &std::string::empty);
  failure_ = first == messages.end() ? "the ranks are out of step: they did not make the same calls"
                                     : fmt::format("rank {}: {}", first - messages.begin(), *first);
  throw Error(failure_);
}

void Cluster::report(Call call, const std::string& message) noexcept {
  try {
    meet(call, 0, {}, message);
  } catch (const std::exception& error) {
    // `meet` throws once the other ranks have the report, which is the aim here.
    failure_ = error.what();
  }
}

void Cluster::leave() noexcept {
  report(Call::leave, std::uncaught_exceptions() > 0 ? "it failed" : "it ended before the others");
}

void Cluster::sum(std::span<double> values) {
  if (values.size() <= most_riding) return meet(Call::sum_float64, values.size(), values);
  meet(Call::sum_float64, values.size());
  all_reduce(values);
}

void Cluster::sum(std::span<float> values) {
  meet(Call::sum_float32, values.size());
  all_reduce(values);
}

std::vector<std::string> Cluster::gather(const std::string& text) {
  meet(Call::gather, 0);
  return all_gather(text);
}

void Cluster::together(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    report(Call::fail, *error.what() != '\0' ? error.what() : "it failed");
    throw;
  } catch (...) {
    report(Call::fail, "it failed");
    throw;
  }
  meet(Call::end, 0);
}

}  // namespace mixden
