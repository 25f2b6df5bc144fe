#include "estimator/summary.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "estimator/choices.hpp"
#include "estimator/joints.hpp"
#include "estimator/network.hpp"
#include "mixden/fit.hpp"

namespace mixden {

using namespace detail;

TextTable detail::candidates_table(const Estimator& estimator) {
  const std::optional<Choices> choices = attached_choices(estimator.model());
  if (!choices || choices->compared.empty()) return {};
  TextTable lines{{"family", "components", "dropout", "decay", "epochs", "widening", "NLL", "against the chosen"}};
  // The last fit may run for another number of epochs than the trial that chose it, whose NLL it keeps.
  const auto is_chosen = [&chosen = choices->chosen](Candidate tried) {
    if (tried.nll == chosen.nll) tried.epochs = chosen.epochs;
    return is_same(tried, chosen);
  };
  for (const Candidate& each : choices->compared) {
    const std::string form = each.joint != mixture_joint ? ", " + each.joint : each.shortcut ? ", with a shortcut" : "";
    lines.push_back(
        {each.joint == flow_joint ? each.joint : each.family + form,
         each.joint == flow_joint ? "" : std::to_string(each.components), fmt::format("{}", each.dropout),
         fmt::format("{}", each.decay), each.epochs > 0 ? std::to_string(each.epochs) : "",
         fmt::format("{:.2f}", each.widening), fmt::format("{:.4f}", each.nll),
         is_chosen(each) ? "chosen" : fmt::format("{:+.3f} ± {:.3f}", each.nll - choices->chosen.nll, each.nll_error)});
  }
  return lines;
}

std::string detail::describe_model(const Estimator& estimator) {
  const std::optional<Choices> choices = attached_choices(estimator.model());
  const std::size_t parameters = estimator.model().parameter_count();
  if (!choices) return fmt::format("It has {} parameters.", parameters);
  const int members = count_networks(estimator.model());
  const Candidate& chosen = choices->chosen;
  const std::string head =
      chosen.joint == flow_joint
          ? "a flow of splines"
          : fmt::format("{} {} component{}{}", chosen.components, printable(chosen.family),
                        chosen.components > 1 ? "s" : "",
                        chosen.joint == mixture_joint ? "" : " for each target given the earlier ones");
  return fmt::format("It is {} {}, and has {} parameters.",
                     members > 1 ? fmt::format("an ensemble of {} networks, each with", members) : "one network with",
                     head, parameters);
}

std::string summary(const Estimator& estimator) {
  const TextTable compared = candidates_table(estimator);
  return fmt::format("{}Fitted {} from {} for {} epochs. {}\n",
                     compared.empty() ? "" : fmt::format("Compared on held-out rows:\n{}\n", aligned(compared)),
                     list_names(estimator.options().targets), list_names(estimator.options().features),
                     history_of(estimator.model()).epochs(), describe_model(estimator));
}

}  // namespace mixden
