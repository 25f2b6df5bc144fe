#include "mixden/module.hpp"

#include <cmath>
#include <cstring>
#include <unordered_set>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "graph/node.hpp"
#include "state/units.hpp"
#include "state/walk.hpp"

namespace mixden {
namespace detail {
namespace {

Buffer draw(const Variable& variable, std::uint64_t key, const std::string& path) {
  std::vector<double> values(variable.values.size());
  Generator generator{key};
  variable.initializer(values, variable.shape, generator);
  Buffer buffer(variable.values.dtype(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) fail<ArgumentError>("the initializer of \"{}\" gave NaN", path);
    buffer.set(i, values[i]);
  }
  return buffer;
}

void run_initializer(Variable& variable, std::uint64_t seed, const std::string& path) {
  variable.key = mix(seed, path);
  variable.values.assign(draw(variable, variable.key, path));
  variable.pending = false;
  variable.is_fresh = true;
}

bool is_as_drawn(const Variable& variable, const std::string& path) {
  return std::memcmp(draw(variable, variable.key, path).data(), variable.values.data(), variable.values.bytes()) == 0;
}

}  // namespace

void initialize_pending(const Tree& tree, std::uint64_t seed) {
  std::unordered_set<std::uint64_t> keys;
  for (const auto& [path, parameter] : tree.parameters) {
    Variable& variable = parameter.variable();
    if (!variable.initializer) continue;
    // Two models of one structure that were built apart start with equal weights. If they are joined in one model, the
    // second is drawn afresh, or the two would stay equal through training.
    if (variable.pending || (keys.contains(variable.key) && is_as_drawn(variable, path)))
      run_initializer(variable, seed, path);
    keys.insert(variable.key);
  }
}

}  // namespace detail

std::vector<NamedParameter> Module::parameters() const {
  std::vector<NamedParameter> list;
  for (const auto& [path, parameter] : detail::walk(*this).parameters) {
    if (!detail::neutral_units(path)) list.push_back({path, parameter});
  }
  return list;
}

Parameter Module::parameter(const std::string& path) const {
  const detail::Tree tree = detail::walk(*this);
  const auto found = tree.parameters.find(detail::resolve(path, tree.aliases));
  if (found != tree.parameters.end()) return found->second;
  detail::fail<ArgumentError>("there is no parameter \"{}\"; the paths are: {}", path,
                              detail::list_keys(tree.parameters));
}

std::size_t Module::parameter_count() const {
  std::size_t count = 0;
  for (const NamedParameter& each : parameters())
    count += each.parameter.variable().is_buffer ? 0 : each.parameter.size();
  return count;
}

void Module::initialize(std::uint64_t seed) {
  for (const auto& [path, parameter] : parameters()) {
    if (parameter.variable().initializer) detail::run_initializer(parameter.variable(), seed, path);
  }
}

void Module::freeze(bool frozen) {
  detail::Tree tree = detail::walk(*this);
  for (auto& [path, parameter] : tree.parameters) parameter.freeze(frozen);
  for (auto& [path, branch] : tree.modules) branch.module->on_freeze(frozen);
}

}  // namespace mixden
