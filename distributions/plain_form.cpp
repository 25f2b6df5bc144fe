#include "distributions/plain_form.hpp"

#include "distributions/combinators/independent.hpp"
#include "distributions/combinators/joint.hpp"
#include "distributions/combinators/mixture.hpp"
#include "distributions/combinators/transformed.hpp"
#include "distributions/families/elliptical.hpp"
#include "distributions/numerics/matrices.hpp"
#include "distributions/registry.hpp"
#include "mixden/combinators.hpp"

namespace mixden::detail {
namespace {

bool is_blocks(const Distribution& distribution) {
  return distribution.kind() == "blockwise" && distribution.impl().spec().options.contains("batched");
}

Distribution plain_blocks(const std::vector<Distribution>& blocks) {
  std::vector<Distribution> parts;
  for (const Distribution& block : blocks) {
    const Distribution plain = plain_form(block);
    for (const Distribution& part : is_blocks(plain) ? plain.parts() : std::vector{plain}) parts.push_back(part);
  }
  return parts.size() == 1 && parts[0].event_shape().size() == 1 ? parts[0] : Blockwise::batched(parts);
}

/// `shift` and `scale` end in the flattened event.
Distribution fold(const Distribution& plain, const Tensor& shift, const Tensor& scale) {
  if (is_known_within(shift, domains::zero) && is_known_within(scale, domains::one)) return plain;
  const auto shaped = [&](const Tensor& x) { return reshape(x, join(drop_last(x.shape()), plain.event_shape())); };
  Spec spec = plain.impl().spec();
  if (spec.kind == "mixture") {
    for (Distribution& part : std::span(spec.parts).subspan(1)) part = fold(part, shift, scale);
  } else if (is_blocks(plain)) {
    int end = 0;
    for (Distribution& part : spec.parts) {
      const int begin = std::exchange(end, end + part.impl().event_size());
      part = fold(part, slice(shift, begin, end), slice(scale, begin, end));
    }
  } else if (spec.kind == "truncated") {
    spec.parts[0] = fold(spec.parts[0], shift, scale);
    for (auto& [name, bound] : spec.parameters) bound = shaped(shift) + shaped(scale) * cast(bound, float64);
  } else {
    const Distribution moved = plain.impl().moved(shaped(shift), shaped(scale));
    return moved.defined() ? moved : Affine(plain, shaped(shift), shaped(scale));
  }
  return make_distribution(std::move(spec));
}

/// `plain` is the plain form of the base of `transformed`. Independent blocks are transformed one by one.
Distribution transform_plain(const Distribution& transformed, const Distribution& plain) {
  if (!is_blocks(plain)) return transformed_alike(transformed, plain, iota(plain.impl().event_size()));
  std::vector<Distribution> blocks = plain.parts();
  int first = 0;
  for (Distribution& block : blocks) {
    const int size = block.impl().event_size();
    block = transformed_alike(transformed, block, iota(size, std::exchange(first, first + size)));
  }
  return Blockwise::batched(blocks);
}

}  // namespace

Distribution plain_form(const Distribution& distribution) {
  const DistributionImpl& impl = distribution.impl();
  if (const auto* independent = dynamic_cast<const IndependentImpl*>(&impl)) {
    return impl.event_shape().empty() ? plain_form(independent->base()) : plain_blocks(independent->blocks());
  }
  if (const auto* joint = dynamic_cast<const JointImpl*>(&impl))
    return joint->is_dependent() ? distribution : plain_blocks(joint->blocks());
  Spec spec = impl.spec();
  if (spec.parts.empty()) return impl.event_rank() > 1 ? Blockwise::batched({distribution}) : distribution;
  if (spec.kind == "affine") {
    const auto flat = [&](const char* name) {
      return flatten_last(cast(spec.parameters.at(name), float64), impl.event_shape());
    };
    return fold(plain_form(spec.parts[0]), flat("shift"), flat("scale"));
  }
  if (const auto* mixture = dynamic_cast<const MixtureImpl*>(&impl)) {
    spec = {.kind = "mixture", .parts = mixture->components()};
    spec.parts.insert(spec.parts.begin(), distribution.parts()[0]);
  }
  for (Distribution& part : spec.parts) part = plain_form(part);
  return spec.kind == "transformed" ? transform_plain(distribution, spec.parts[0]) : make_distribution(std::move(spec));
}

std::optional<Ellipse> ellipse_of(const Distribution& distribution) {
  const auto wide = [&](const char* name, int axes) {
    return insert_axes(cast(distribution.parameter(name), float64), axes);
  };
  if (distribution.kind() == "normal") return Ellipse{wide("loc", 1), square(wide("scale", 2))};
  if (const auto* elliptical = dynamic_cast<const EllipticalImpl*>(&distribution.impl())) {
    return Ellipse{wide("loc", 0), elliptical->scatter(), elliptical->df()};
  }
  if (!is_blocks(distribution)) return std::nullopt;
  std::vector<Tensor> locs;
  std::vector<Tensor> scatters;
  for (const Distribution& part : distribution.parts()) {
    const std::optional<Ellipse> own = ellipse_of(part);
    if (!own || own->df.defined()) return std::nullopt;
    locs.push_back(own->loc);
    scatters.push_back(own->scatter);
  }
  return Ellipse{concatenate(locs), block_diagonal(scatters)};
}

}  // namespace mixden::detail
