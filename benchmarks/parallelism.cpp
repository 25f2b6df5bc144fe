// bench-parallelism [ROWS]: says how many threads a step of a default fit could keep busy, on any machine.
//
// This file's `Threads` takes the place of the library's when the program is linked. It pretends to have 64 threads,
// runs their tasks one after another, and times each. Passing data between cores is not counted.
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "mixden/mixden.hpp"
#include "runtime/threads.hpp"
#include "timing.hpp"

namespace mixden {
namespace {

struct Ledger {
  /// The seconds that enough threads would have saved so far.
  double saved = 0;
  /// How many tasks could run beside the present one, itself included.
  std::size_t width = 1;
  /// For each width, the seconds spent in its tasks, less those spent in tasks nested in them.
  std::map<std::size_t, double> seconds;
  /// The sum of `seconds`.
  double booked = 0;
};

thread_local Ledger ledger;

class StepMeter final : public Callback {
 public:
  void on_step_end(Training& training) override {
    constexpr int warm_up = 20;
    constexpr int steps = 300;
    if (training.step() == warm_up) {
      ledger = {};
      start_ = bench::seconds_now();
    }
    if (training.step() < warm_up + steps) return;
    const double work = bench::seconds_now() - start_;
    const auto [width, seconds] =
        *std::ranges::max_element(ledger.seconds, {}, [](const auto& each) { return each.second; });
    fmt::print("A step is {:.0f} us of work. {:.0f}% of it is in tasks that keep {} threads busy.\n",
               1e6 * work / steps, 100 * seconds / work, width);
    fmt::print("With all that comes before and after those, it could be {:.1f} times as quick as on one.\n",
               work / (work - ledger.saved));
    training.finish();
  }

 private:
  double start_ = 0;
};

Table simulated(std::size_t rows) {
  constexpr int features = 10;
  Generator generator;
  std::vector<Table::Column> columns;
  std::vector<double> y(rows);
  for (int k = 0; k < features; ++k) {
    std::vector<double> x(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      x[row] = generator.normal();
      y[row] += std::sin(x[row] * k / 3) + 0.2 * generator.normal();
    }
    columns.push_back({fmt::format("x{}", k), std::move(x)});
  }
  columns.push_back({"y", std::move(y)});
  return Table(std::move(columns));
}

}  // namespace

struct detail::Threads::Team {};
detail::Threads::Threads(int limit) : count_(limit == 0 ? 64 : limit) {}
detail::Threads::~Threads() = default;

void detail::Threads::for_each(std::size_t tasks, Task task) {
  const std::size_t outer = ledger.width;
  const std::size_t workers = std::min<std::size_t>(tasks, count_);
  std::vector<double> busy(workers);
  for (std::size_t index = 0; index < tasks; ++index) {
    ledger.width = outer * workers;
    const double saved = ledger.saved;
    const double booked = ledger.booked;
    const double start = bench::seconds_now();
    task(index, static_cast<int>(index % workers));
    const double seconds = bench::seconds_now() - start;
    busy[index % workers] += seconds - (ledger.saved - saved);
    ledger.seconds[outer * workers] += seconds - (ledger.booked - booked);
    ledger.booked = booked + seconds;
  }
  ledger.width = outer;
  for (const double seconds : busy) ledger.saved += seconds;
  if (workers > 0) ledger.saved -= std::ranges::max(busy);
}

}  // namespace mixden

int main(int argc, char** argv) {
  using namespace mixden;
  Estimator({.targets = {"y"}}).fit(simulated(argc > 1 ? std::stoul(argv[1]) : 100'000), {.callbacks = {StepMeter()}});
}
