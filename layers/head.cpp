#include "layers/head.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace mixden::detail {

void check_head(const Head& head) {
  require(head.width > 0, "a head's width", head.width, "positive");
  if (!head.build) fail<ArgumentError>("the head has no function to build its distribution");
}

void check_heads(const std::vector<Head>& heads) {
  if (heads.empty()) fail<ArgumentError>("the list of heads is empty");
  for (const Head& head : heads) check_head(head);
}

std::vector<double> starting_outputs(const Head& head, double position) {
  std::vector<double> start = head.start ? head.start(position) : std::vector<double>(head.width);
  if (std::ssize(start) != head.width)
    fail<ShapeError>("a head of width {} starts from {} outputs", head.width, start.size());
  return start;
}

Initializer fixed_initializer(const std::vector<double>& start) {
  return [start](std::span<double> values, const Shape&, Generator&) { std::ranges::copy(start, values.begin()); };
}

}  // namespace mixden::detail
