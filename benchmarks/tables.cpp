// Prints the median seconds that reading a table takes, and its number of rows. tables.py runs it.
#include <iostream>
#include <mixden/table.hpp>

#include "timing.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: bench-tables TABLE\n";
    return 2;
  }
  std::size_t rows = 0;
  const double seconds = mixden::bench::median_seconds([&] { rows = mixden::read_table(argv[1]).rows(); }, 3);
  std::cout << seconds << " " << rows << "\n";
}
