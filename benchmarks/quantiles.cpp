// Times quantiles of five-component normal mixtures, on one thread and on all. quantiles.py runs it.
// Reads rows of 5 logits, 5 locations and 5 scales as raw doubles; writes the quantiles likewise.
#include <fmt/core.h>
#include <tbb/global_control.h>

#include <filesystem>
#include <fstream>
#include <mixden/combinators.hpp>
#include <mixden/operations.hpp>

#include "timing.hpp"

namespace md = mixden;

int main(int argc, char** argv) {
  if (argc < 4) {
    fmt::print(stderr, "Usage: bench-quantiles PARAMETERS RESULTS LEVEL...\n");
    return 2;
  }
  std::vector<double> table(std::filesystem::file_size(argv[1]) / sizeof(double));
  std::ifstream(argv[1], std::ios::binary)
      .read(reinterpret_cast<char*>(table.data()), std::ssize(table) * sizeof(double));
  const md::Tensor rows = md::Tensor::per_row(md::Rows(table, 15), {3, 5});
  const md::MixtureSameFamily mixture(md::Categorical::from_logits(rows[0]), md::Normal(rows[1], rows[2]));

  std::vector<double> levels;
  for (int i = 3; i < argc; ++i) levels.push_back(std::stod(argv[i]));
  md::Tensor result;
  const auto job = [&] { result = mixture.quantile(md::Tensor::shared({argc - 3}, levels)); };
  const double all_threads = md::bench::median_seconds(job);
  const tbb::global_control one(tbb::global_control::max_allowed_parallelism, 1);
  fmt::print("{} {}\n", md::bench::median_seconds(job), all_threads);
  const std::vector<double> values = result.values();
  std::ofstream(argv[2], std::ios::binary)
      .write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * sizeof(double));
}
