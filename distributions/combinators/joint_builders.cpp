// The public classes that make a JointImpl.
#include <algorithm>

#include "core/text.hpp"
#include "distributions/combinators/joint.hpp"
#include "distributions/registry.hpp"
#include "distributions/structure.hpp"
#include "mixden/combinators.hpp"

namespace mixden {

using namespace detail;

namespace {

Distribution trace_joint(Spec spec, const std::vector<JointPart>& parts) {
  bool dependent = false;
  for (const JointPart& part : parts) {
    const Distribution& traced = spec.parts.emplace_back(part.given(spec.arguments));
    dependent = dependent || depends_on(traced, spec.arguments);
    spec.arguments.push_back(Input(value_shape(traced), traced.dtype()));
  }
  if (!dependent) spec.arguments.clear();
  return make_distribution(std::move(spec));
}

std::vector<std::string> names_of(const Spec& spec) {
  std::vector<std::string> names;
  for (std::size_t k = 0; k < spec.parts.size(); ++k) {
    const auto found = spec.texts.find(std::to_string(k));
    if (found == spec.texts.end()) fail<ArgumentError>("part {} of a named joint has no name", k);
    if (std::ranges::count(names, found->second) > 0)
      fail<ArgumentError>("a joint has two parts named \"{}\"", found->second);
    names.push_back(found->second);
  }
  return names;
}

}  // namespace

Distribution detail::make_joint_named(Spec spec) {
  names_of(spec);
  return make<JointImpl>(std::move(spec));
}

JointSequential::JointSequential(const std::vector<Distribution>& parts)
    : Distribution(make_joint_sequential({.kind = "joint_sequential", .parts = parts})) {}
JointSequential::JointSequential(const std::vector<JointPart>& parts)
    : Distribution(trace_joint({"joint_sequential"}, parts)) {}
JointSequential::JointSequential(std::initializer_list<JointPart> parts)
    : JointSequential(std::vector<JointPart>(parts)) {}

std::vector<Tensor> JointSequential::split(const Tensor& value) const {
  return static_cast<const JointImpl&>(impl()).split(value);
}

Tensor JointNamed::Values::at(const std::string& name) const {
  // While a part is traced, only those before it have values.
  const std::vector<std::string> known(names_.begin(), names_.begin() + std::ssize(values_));
  const auto found = std::ranges::find(known, name);
  if (found != known.end()) return values_[found - known.begin()];
  fail<ArgumentError>("no part named \"{}\" is available; there are: {}", name, list_names(known));
}

Distribution JointNamed::trace(const std::vector<Part>& parts) {
  Spec spec{"joint_named"};
  Values known;
  std::vector<JointPart> functions;
  for (const Part& part : parts) {
    spec.texts[std::to_string(functions.size())] = part.name;
    known.names_.push_back(part.name);
    functions.emplace_back([&](const std::vector<Tensor>& earlier) {
      known.values_ = earlier;
      return part.given(known);
    });
  }
  return trace_joint(std::move(spec), functions);
}

JointNamed::JointNamed(const std::vector<Part>& parts) : Distribution(trace(parts)) {}

JointNamed JointNamed::from(const Distribution& joint) {
  require(joint.kind() == "joint_named", "the kind of the distribution", joint.kind(), "joint_named");
  return {joint, nullptr};
}

std::vector<std::string> JointNamed::names() const { return names_of(impl().spec()); }

JointNamed::Values JointNamed::split(const Tensor& value) const {
  Values result;
  result.names_ = names();
  result.values_ = static_cast<const JointImpl&>(impl()).split(value);
  return result;
}

Blockwise::Blockwise(const std::vector<Distribution>& blocks)
    : Distribution(make_blockwise({.kind = "blockwise", .parts = blocks})) {}
Blockwise::Blockwise(std::initializer_list<Distribution> blocks) : Blockwise(std::vector<Distribution>(blocks)) {}
Blockwise::Blockwise(const Distribution& joint) : Blockwise(std::vector<Distribution>{joint}) {}

Distribution Blockwise::batched(const std::vector<Distribution>& blocks) {
  return make_blockwise({.kind = "blockwise", .parts = blocks, .options = {{"batched", 1}}});
}

}  // namespace mixden
