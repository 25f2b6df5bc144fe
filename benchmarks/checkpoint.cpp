// bench-checkpoint save|load|restore FILE ARRAYS VALUES: prints the median seconds and the peak memory in bytes
// beyond that of the arrays themselves. checkpoint.py drives it.
#include <iostream>
#include <mixden/mixden.hpp>

#include "timing.hpp"

namespace {

struct Arrays final : mixden::Module {
  void track(mixden::Tracker& tracker) override { tracker("arrays", arrays); }

  std::vector<mixden::Parameter> arrays;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: bench-checkpoint save|load|restore FILE ARRAYS VALUES\n";
    return 2;
  }
  const std::string job = argv[1];
  const std::string file = argv[2];
  Arrays module;
  for (int k = 0; k < std::stoi(argv[3]); ++k)
    module.arrays.emplace_back(mixden::Shape{std::stoi(argv[4])}, mixden::initializers::uniform(1));
  module.initialize(1);
  const double before = mixden::bench::peak_bytes();
  const double seconds = mixden::bench::median_seconds([&] {
    if (job == "save") mixden::save(file, module);
    if (job == "load") mixden::load(file);
    if (job == "restore") mixden::restore(file, module);
  });
  std::cout << seconds << " " << mixden::bench::peak_bytes() - before << "\n";
}
