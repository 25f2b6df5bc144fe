// Forecasts the next two weeks' sales of several shops, with intervals, and checks the method on the past.
//
// Usage: demand_forecast FOLDER
#include <chrono>
#include <cmath>
#include <iostream>
#include <mixden/mixden.hpp>
#include <random>

namespace md = mixden;

/// Each shop has a size of its own. Saturdays sell twice as much as other days, and a promotion adds half. The table
/// ends in two weeks whose promotions are planned and whose units are not yet known.
md::Table simulate(int shops, int weeks) {
  using namespace std::chrono;
  md::Generator random{1};
  md::Table::Column shop{"shop"}, day{"day"}, promotion{"promotion"}, units{"units"};
  for (int k = 1; k <= shops; ++k) {
    for (int t = 0; t < 7 * (weeks + 2); ++t) {
      const sys_days today = sys_days(2024y / January / 1) + days(t);
      const year_month_day date(today);
      const bool promotes = random.uniform() < 0.15;
      const double mean = 10.0 * k * (weekday(today) == Saturday ? 2 : 1) * (promotes ? 1.5 : 1);
      shop.values.push_back(k);
      // Such as 20240131. Text, such as 2024-01-31, serves as well.
      day.values.push_back(10'000 * int(date.year()) + 100 * unsigned(date.month()) + unsigned(date.day()));
      promotion.values.push_back(promotes ? 1 : 0);
      units.values.push_back(t < 7 * weeks ? static_cast<double>(std::poisson_distribution<int>(mean)(random)) : NAN);
    }
  }
  return md::Table({shop, day, promotion, units});
}

int main(int argc, char** argv) try {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const md::Table sales = simulate(30, 40);

  const md::ForecasterOptions options{.target = "units",
                                      .time = "day",
                                      .series = "shop",
                                      .horizon = 14,
                                      .known = {"promotion"},
                                      .ensemble = 1,
                                      .epochs = 15};
  md::Forecaster forecaster(options);
  forecaster.fit(sales);
  forecaster.save(folder / "demand.h5");

  const md::Forecaster loaded = md::Forecaster::load(folder / "demand.h5");
  const md::Predictions days = loaded.forecast(sales, {.quantiles = {0.1, 0.9}});
  const md::Predictions totals = loaded.forecast(sales, {.quantiles = {0.95}, .total = true});
  std::cout << "first_low " << days.column("units_q0.1").numbers[0] << "\nfirst_high "
            << days.column("units_q0.9").numbers[0] << "\nstock " << totals.column("units_q0.95").numbers[0] << "\n";

  const md::Backtest past = md::backtest(options, sales);
  past.save(folder / "demand.html");
  std::cout << "coverage " << past.overall.model.coverage << "\nloss " << past.overall.model.wql << "\nnaive_loss "
            << past.overall.naive.wql << "\n";
} catch (const md::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
