#include <algorithm>

#include "distributions/impl.hpp"
#include "layers/component_start.hpp"
#include "layers/head.hpp"
#include "mixden/combinators.hpp"
#include "mixden/heads.hpp"

namespace mixden::heads {

using namespace detail;

namespace {

/// The width of `first` outputs and then those of the heads.
int total_width(int first, const std::vector<Head>& heads) {
  check_heads(heads);
  for (const Head& head : heads) first = size_of({first + size_of({head.width})});
  return first;
}

TargetScaling strictest(const std::vector<Head>& heads) { return std::ranges::min(heads, {}, &Head::scaling).scaling; }

/// Whether a head takes its outputs from the first axis. A trial with more copies than outputs tells that from the last
/// axis.
bool reads_first_axis(const Head& head) {
  try {
    return head.build(Input({head.width + 1, head.width})).batch_shape() == Shape{head.width};
  } catch (const ArgumentError&) {
    // The head works for one number of copies only, so the trial shows nothing.
    return false;
  }
}

/// `count` copies of a head, whose outputs lie one after another on the last axis.
Distribution build_copies(const Head& head, const Tensor& outputs, int count) {
  const Distribution copies = head.build(reshape(outputs, join(drop_last(outputs.shape()), {count, -1})));
  if (head.width > 1 && copies.batch_shape() == Shape{head.width} && (count != head.width || reads_first_axis(head))) {
    fail<ShapeError>(
        "a head of width {} gave the batch shape of its outputs, not of its {} copies; take output i with "
        "select(outputs, i), not outputs[i]",
        head.width, count);
  }
  return copies;
}

std::vector<Distribution> build_each(const std::vector<Head>& heads, const Tensor& outputs, int first) {
  std::vector<Distribution> result;
  for (const Head& head : heads) {
    result.push_back(head.build(slice(outputs, first, first + head.width)));
    first += head.width;
  }
  return result;
}

/// Appends a head's starting outputs. As one of K `components` of a mixture, it starts 1 / √K as wide.
void append_start(std::vector<double>& outputs, const Head& head, double position, int components = 1) {
  std::vector<double> own = starting_outputs(head, position);
  if (head.narrow && components > 1) head.narrow(own, 1 / std::sqrt(components));
  outputs.insert(outputs.end(), own.begin(), own.end());
}

/// Makes a `Head::narrow` that skips `first` outputs, and then applies the heads' own in turn, cycling to the end.
auto narrowing(int first, const std::vector<Head>& heads) {
  return [=](std::span<double> outputs, double factor) {
    for (std::size_t at = first, k = 0; at < outputs.size(); ++k) {
      const Head& head = heads[k % heads.size()];
      if (head.narrow) head.narrow(outputs.subspan(at, head.width), factor);
      at += head.width;
    }
  };
}

template <class Combinator>
Head with_zero(const Head& base) {
  const int width = total_width(1, {base});
  const auto build = [=](const Tensor& outputs) {
    return Combinator(Bernoulli::from_logits(select(outputs, 0)), base.build(slice(outputs, 1, width)));
  };
  const auto start = [=](double position) {
    std::vector<double> outputs{-1};
    append_start(outputs, base, position);
    return outputs;
  };
  // A shift would move the zero.
  return {width, build, start, std::min(base.scaling, TargetScaling::scale), narrowing(1, {base})};
}

}  // namespace

Head independent(int copies, const Head& each) {
  require(copies > 0, "copies", copies, "positive");
  check_head(each);
  const auto start = [=](double position) {
    std::vector<double> outputs;
    for (int k = 0; k < copies; ++k) append_start(outputs, each, position_along(k, position));
    return outputs;
  };
  return {size_of({copies, each.width}),
          [=](const Tensor& outputs) { return Independent(build_copies(each, outputs, copies)); }, start, each.scaling,
          narrowing(0, {each})};
}

Head blockwise(const std::vector<Head>& blocks) {
  const int width = total_width(0, blocks);
  const auto start = [=](double position) {
    std::vector<double> outputs;
    for (int k = 0; k < std::ssize(blocks); ++k) append_start(outputs, blocks[k], position_along(k, position));
    return outputs;
  };
  return {width, [=](const Tensor& outputs) { return Blockwise::batched(build_each(blocks, outputs, 0)); }, start,
          strictest(blocks), narrowing(0, blocks)};
}

Head mixture(int components, const Head& component) {
  require(components > 0, "components", components, "positive");
  check_head(component);
  const int width = size_of({components, component.width + 1});
  const auto build = [=](const Tensor& outputs) {
    return MixtureSameFamily(Categorical::from_logits(slice(outputs, 0, components)),
                             build_copies(component, slice(outputs, components, width), components));
  };
  const auto start = [=](double position) {
    std::vector<double> outputs(components);
    for (int k = 0; k < components; ++k) append_start(outputs, component, (k + position) / components, components);
    return outputs;
  };
  return {width, build, start, component.scaling, narrowing(components, {component})};
}

Head mixture(const std::vector<Head>& components) {
  const int count = static_cast<int>(components.size());
  const int width = total_width(count, components);
  const auto build = [=](const Tensor& outputs) {
    return Mixture(Categorical::from_logits(slice(outputs, 0, count)), build_each(components, outputs, count));
  };
  const auto start = [=](double position) {
    std::vector<double> outputs(count);
    for (int k = 0; k < count; ++k) append_start(outputs, components[k], (k + position) / count, count);
    return outputs;
  };
  return {width, build, start, strictest(components), narrowing(count, components)};
}

Head zero_inflated(const Head& base) { return with_zero<ZeroInflated>(base); }
Head hurdle(const Head& base) { return with_zero<Hurdle>(base); }

}  // namespace mixden::heads
