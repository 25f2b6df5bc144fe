#include "evaluation/classes.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/jobs.hpp"

namespace mixden::detail {

std::vector<double> class_probabilities(const Marginal& marginal, std::size_t rows, int count) {
  std::vector<double> probabilities(rows * count);
  run_jobs(rows, 0, [&](std::size_t row) {
    for (const Atom& atom : atoms_of(*marginal.law(), marginal.parameters(row))) {
      if (atom.value >= 0 && atom.value < count)
        probabilities[row * count + static_cast<std::size_t>(atom.value)] = std::exp(atom.log_mass);
    }
  });
  return probabilities;
}

std::vector<int> ranked_classes(std::span<const double> probabilities) {
  std::vector<int> order(probabilities.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int k) { return std::pair(-probabilities[k], k); });
  return order;
}

std::vector<std::vector<int>> class_sets(const Marginal& marginal, std::size_t rows, double mass) {
  const std::vector<double> all = class_probabilities(marginal, rows, marginal.classes());
  std::vector<std::vector<int>> sets(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span own = std::span(all).subspan(row * marginal.classes(), marginal.classes());
    double held = 0;
    for (const int k : ranked_classes(own)) {
      if (!sets[row].empty() && held >= mass && own[k] < own[sets[row].back()] * (1 - 1e-9)) break;
      sets[row].push_back(k);
      held += own[k];
    }
  }
  return sets;
}

std::vector<std::string> class_labels(std::vector<std::string> given, int classes) {
  while (std::ssize(given) < classes) given.push_back(std::to_string(given.size()));
  return given;
}

}  // namespace mixden::detail
