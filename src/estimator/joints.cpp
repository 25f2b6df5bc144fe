#include "estimator/joints.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "estimator/censoring.hpp"
#include "estimator/families.hpp"

namespace mixden::detail {

void check_joint(const EstimatorOptions& options) {
  const std::string& joint = options.joint;
  if (joint.empty() || joint == mixture_joint) return;
  require(joint == autoregressive_joint || joint == flow_joint, "joint", printable(joint),
          "mixture, autoregressive or flow");
  if (options.targets.size() < 2 || options.head || is_censored(options) ||
      !family_choices(options)[0].family->scalar) {
    fail<ArgumentError>("the joint \"{}\" needs several targets, each with a family of its own, and none censored",
                        joint);
  }
}

std::vector<std::string> joints_for(const EstimatorOptions& options, const std::string& family,
                                    const TargetFacts& facts) {
  const bool is_plain = options.joint.empty() ? options.targets.size() < 2 || options.head || is_censored(options) ||
                                                    facts.has_missing || !is_open(options.family)
                                              : options.joint == mixture_joint;
  if (is_plain) return {std::string(mixture_joint)};
  if (facts.has_missing) fail<DataError>("some targets are missing, which only the joint \"mixture\" can take");
  EstimatorOptions resolved = options;
  resolved.family = family;
  // A flow takes nothing from these families but their support.
  const bool can_flow = std::ranges::all_of(family_choices(resolved), [](const FamilyChoice& choice) {
    return choice.name == usual_family || choice.name == "log_normal";
  });
  if (options.joint == flow_joint && !can_flow) {
    fail<DataError>("a flow needs continuous targets, but their family is {}; use the joint \"autoregressive\"",
                    family);
  }
  if (!options.joint.empty()) return {options.joint};
  std::vector<std::string> joints{std::string(mixture_joint), std::string(autoregressive_joint)};
  if (can_flow) joints.emplace_back(flow_joint);
  return joints;
}

}  // namespace mixden::detail
