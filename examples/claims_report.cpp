// From a simulated table of insurance claims, most of them 0, to what drives them, their tails and a report.
//
// Usage: claims_report FOLDER
#include <cmath>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

/// Young drivers claim more often, and dear cars claim more. The colour does nothing.
md::Table simulate(int policies) {
  md::Generator random{1};
  md::Table::Column age{"age"}, value{"value"}, colour{"colour"}, amount{"amount"};
  for (int row = 0; row < policies; ++row) {
    age.values.push_back(std::round(18 + 60 * random.uniform()));
    value.values.push_back(std::round(20'000 * std::exp(0.6 * random.normal())));
    colour.texts.emplace_back(random.uniform() < 0.3 ? "red" : "grey");
    const bool has_claim = random.uniform() < 0.05 + 0.3 * std::exp((18 - age.values.back()) / 15);
    amount.values.push_back(has_claim ? 0.05 * value.values.back() * std::exp(0.8 * random.normal()) : 0);
  }
  return md::Table({age, value, colour, amount});
}

int main(int argc, char** argv) try {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const md::Table all = simulate(12'000);
  const md::Table train = all.subrows(0, 8000);
  const md::Table test = all.subrows(8000, 4000);

  md::Estimator estimator({.targets = {"amount"}, .epochs = 20});
  estimator.fit(train);

  const md::Predictions tails = md::predict_table(estimator, test, {.above = {0, 5000}, .shortfall = {0.99}});
  const std::vector<double>& chances = tails.column("amount_above0").numbers;

  const md::Explanation why = md::explain(estimator, test);
  const md::RowExplanation first = md::explain_row(estimator, test, 0);

  const md::EvaluationReport report = md::report(estimator, test, {.title = "Motor claims"});
  report.save(folder / "claims.html");

  std::cout << "chance_of_a_claim " << md::Scaling::of(chances).mean[0] << "\nbeats_baseline "
            << report.scores.baseline->is_beaten << "\n";
  for (const md::Driver& feature : why.features) std::cout << feature.name << " " << *feature.score << "\n";
  std::cout << "\n" << to_string(why) << "\n" << to_string(first);
} catch (const md::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
