// Serves a model of a table with categories, dates and gaps, one row at a time, with no allocation.
// Usage: serve_by_name FOLDER
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;
using namespace std::chrono;

// Only to prove the point: every allocation of the program is counted.
std::atomic<long> allocations = 0;

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes + 1)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

/// A parcel takes 2 days by air and 10 by sea, a day more for each 10 kg, and 3 more if nobody weighed it.
md::Table parcels() {
  md::Generator generator;
  md::Table::Column weight{"weight"};
  md::Table::Column route{"route"};
  md::Table::Column sent{"sent"};
  md::Table::Column wait{"wait"};
  for (int row = 0; row < 2000; ++row) {
    const double kilos = row % 5 == 0 ? NAN : 20 * generator.uniform();
    weight.values.push_back(kilos);
    route.texts.emplace_back(row % 2 == 0 ? "air" : "sea");
    sent.texts.push_back(std::string("2024-03-").append(std::to_string(10 + row % 21)));
    wait.values.push_back((row % 2 == 0 ? 2 : 10) + (std::isnan(kilos) ? 3 : kilos / 10) + 0.2 * generator.normal());
  }
  return md::Table({weight, route, sent, wait});
}

int main(int argc, char** argv) {
  md::Estimator estimator({.targets = {"wait"}, .epochs = 40});
  estimator.fit(parcels());
  estimator.save(std::filesystem::path(argc > 1 ? argv[1] : ".") / "parcels.h5");

  md::RowEncoder row(estimator, {"sent", "weight", "route"});
  md::Predictor::Workspace workspace{md::Predictor(estimator.model())};

  const long before = allocations;
  const double by_air = workspace.mean(row({2024y / March / 15, 10, "air"}))[0];
  const double unweighed = workspace.mean(row({"2024-03-18", std::nullopt, "sea"}))[0];
  const double by_rail = workspace.quantile(row({2024y / March / 20, 5.5, "rail"}), 0.9)[0];
  const long made = allocations - before;

  std::cout << "by_air " << by_air << "\nunweighed " << unweighed << "\nby_rail " << by_rail << "\nrail_is_unseen "
            << row.met_unseen_category() << "\nallocations " << made << "\nallocations_before " << before << "\n";
}
