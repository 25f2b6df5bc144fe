// Forecasts four weeks of hourly bicycle rentals, with intervals, from a table with named columns.
//
// Usage: demand_forecast FOLDER [TABLE]
// Without a table it simulates one. A real one is hour.csv of the UCI Bike Sharing data (Fanaee-T and Gama, 2013).
#include <cmath>
#include <iostream>
#include <mixden/mixden.hpp>
#include <random>

namespace md = mixden;

constexpr int hours_a_week = 7 * 24;

/// Rush hours on working days, a hump at midday on others, and more of both when it is warm.
md::Table simulate(int weeks) {
  md::Generator random{1};
  md::Table::Column instant{"instant"}, hr{"hr"}, workingday{"workingday"}, temp{"temp"}, cnt{"cnt"};
  for (int t = 0; t < weeks * hours_a_week; ++t) {
    const int hour = t % 24;
    const bool working = t / 24 % 7 < 5;
    const double warmth = random.uniform();
    const auto peak = [hour](double at, double width) { return std::exp(-0.5 * std::pow((hour - at) / width, 2)); };
    const double mean = (0.5 + warmth) * (20 + (working ? 300 * (peak(8, 1) + peak(17, 1.5)) : 200 * peak(13, 3)));
    const double rate = std::gamma_distribution<double>(20, mean / 20)(random);
    instant.values.push_back(t);
    hr.values.push_back(hour);
    workingday.values.push_back(working ? 1 : 0);
    temp.values.push_back(warmth);
    cnt.values.push_back(std::poisson_distribution<int>(rate)(random));
  }
  return md::Table({instant, hr, workingday, temp, cnt});
}

double coverage(const md::Bounds& bounds, const md::Tensor& actual) {
  return md::Scaling::of((bounds.low <= actual) * (actual <= bounds.high)).mean[0];
}

int main(int argc, char** argv) try {
  const std::filesystem::path file = std::filesystem::path(argc > 1 ? argv[1] : ".") / "demand.h5";
  const md::Table all = argc > 2 ? md::read_table(argv[2]) : simulate(30);
  const std::size_t ahead = std::min<std::size_t>(4 * hours_a_week, all.rows() / 2);
  const md::Table past = all.subrows(0, all.rows() - ahead);
  const md::Table future = all.subrows(past.rows(), ahead);

  md::Estimator estimator({.targets = {"cnt"},
                           .features = {"instant", "hr", "workingday", "temp"},
                           .categorical = {"hr"},
                           .family = "negative_binomial",
                           .components = 2,
                           .epochs = 30,
                           .validate_on_tail = true,
                           .conformal = 0.1});
  estimator.fit(past);
  estimator.save(file);

  const md::Estimator loaded = md::Estimator::load(file);
  const md::Distribution forecast = loaded.predict(future);
  const md::Bounds central = forecast.interval(0.9);
  const md::Bounds conformal = loaded.conformal_interval(future, 0.9);

  const md::Tensor actual = future.numbers({"cnt"});
  std::cout << "first_low " << central.low.at(0) << "\nfirst_high " << central.high.at(0) << "\ncoverage "
            << coverage(central, actual) << "\nconformal_coverage " << coverage(conformal, actual) << "\n\n";
  std::cout << loaded.evaluate(future) << "\n";
} catch (const md::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
