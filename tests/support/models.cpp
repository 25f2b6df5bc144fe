#include "support/models.hpp"

#include <cstdlib>
#include <filesystem>

namespace mixden::test {

Forked::Forked(std::size_t rows, std::uint64_t seed) {
  Generator generator{seed};
  for (std::size_t row = 0; row < rows; ++row) {
    x.push_back(2 * generator.uniform() - 1);
    const double sign = generator.uniform() < 0.5 ? 1 : -1;
    y.push_back(sign * x.back() + 0.1 * generator.normal());
  }
}

Model small_model(int hidden) {
  return Sequential{Input(1), Dense(hidden, tanh, {.name = "hidden"}), Dropout(0.2),
                    DistributionLayer(heads::mixture(2, heads::normal()), {.name = "head"})};
}

std::vector<double> weights_of(const Module& module) {
  std::vector<double> all;
  for (const auto& [path, parameter] : module.parameters()) {
    const std::vector<double> values = parameter.values();
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

std::vector<std::string> paths_of(const Module& module) {
  std::vector<std::string> paths;
  for (const auto& [path, parameter] : module.parameters()) paths.push_back(path);
  return paths;
}

std::optional<std::string> python() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const std::filesystem::path root =
      cache ? std::filesystem::path(cache) : std::filesystem::path(home ? home : "") / ".cache";
  const std::filesystem::path path = root / "mixden/python/bin/python";
  return std::filesystem::exists(path) ? std::optional(path.string()) : std::nullopt;
}

}  // namespace mixden::test
