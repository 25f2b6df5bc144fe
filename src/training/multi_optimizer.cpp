#include <set>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "training/optimizer_state.hpp"

namespace mixden {
namespace detail {
namespace {

std::string path_of(const std::variant<std::string, Layer>& claim, const Tree& tree, const std::string& claimant) {
  if (const auto* path = std::get_if<std::string>(&claim)) return *path;
  const auto& layer = std::get<Layer>(claim);
  const auto found = tree.paths.find(layer.identity());
  if (found == tree.paths.end()) {
    fail<ArgumentError>("the optimizer \"{}\" claims a {} layer{} that is not part of the model", claimant,
                        layer.kind(), layer.name().empty() ? "" : fmt::format(" \"{}\"", layer.name()));
  }
  return found->second;
}

}  // namespace

void name_claims(OptimizerState& state, const Module& module) {
  if (state.parts.empty()) return;
  const Tree tree = walk(module);
  for (MultiOptimizer::Part& part : state.parts) {
    for (auto& claim : part.claims) claim = path_of(claim, tree, part.name);
    name_claims(part.optimizer.state(), module);
  }
  state.config = write_config(state);
}

std::vector<GradientProgram::Items> items_by_part(const std::vector<MultiOptimizer::Part>& parts, const Module& module,
                                                  const GradientProgram::Items& items) {
  const Tree tree = walk(module);
  PathMap<std::size_t> owners;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    for (const auto& claim : parts[k].claims) {
      const auto& prefix = std::get<std::string>(claim);
      const PathMap<Parameter> reached = tree.reached_from(prefix);
      if (reached.empty() && !tree.modules.contains(resolve(prefix, tree.aliases))) {
        fail<ArgumentError>("the optimizer \"{}\" claims \"{}\", which is no path of the model; its parameters are {}",
                            parts[k].name, prefix, list_keys(tree.parameters));
      }
      for (const auto& [path, parameter] : reached) {
        const std::size_t owner = owners.emplace(path, k).first->second;
        if (owner != k)
          fail<ArgumentError>("\"{}\" is claimed by two optimizers, \"{}\" and \"{}\"", path, parts[owner].name,
                              parts[k].name);
      }
    }
  }
  std::vector<std::vector<GradientProgram::Item>> shares(parts.size());
  std::vector<std::string> unclaimed;
  for (const GradientProgram::Item& item : *items) {
    if (const auto owner = owners.find(item.path); owner != owners.end()) {
      shares[owner->second].push_back(item);
    } else {
      unclaimed.push_back(item.path);
    }
  }
  if (!unclaimed.empty())
    fail<ArgumentError>("no optimizer claims {}; give each one to a part, or freeze it", list_names(unclaimed));
  std::vector<GradientProgram::Items> result;
  result.reserve(shares.size());
  for (auto& share : shares)
    result.push_back(std::make_shared<const std::vector<GradientProgram::Item>>(std::move(share)));
  return result;
}

}  // namespace detail

MultiOptimizer::MultiOptimizer(const std::vector<Part>& parts)
    : Optimizer(detail::OptimizerState{detail::UpdateRule{"multi"}, parts}) {
  if (parts.empty()) detail::fail<ArgumentError>("a MultiOptimizer needs at least one part");
  std::set<std::string> names;
  for (const Part& each : parts) {
    if (!names.insert(each.name).second) detail::fail<ArgumentError>("two optimizers are named \"{}\"", each.name);
  }
}

}  // namespace mixden
