#include <algorithm>
#include <cmath>
#include <numeric>

#include "mixden/parameter.hpp"

namespace mixden::initializers {

// Gram–Schmidt on normal draws gives every orthogonal matrix the same chance.
Initializer orthogonal() {
  return [](std::span<double> values, const Shape& shape, Generator& generator) {
    const std::size_t columns = shape.empty() ? 1 : shape.back();
    const std::size_t rows = values.size() / columns;
    std::vector<std::vector<double>> basis(std::min(rows, columns), std::vector<double>(std::max(rows, columns)));
    const auto dot = [](const auto& a, const auto& b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    for (std::size_t k = 0; k < basis.size(); ++k) {
      std::vector<double>& vector = basis[k];
      for (double& value : vector) value = generator.normal();
      for (const std::vector<double>& earlier : std::span(basis).first(k)) {
        const double overlap = dot(vector, earlier);
        for (std::size_t i = 0; i < vector.size(); ++i) vector[i] -= overlap * earlier[i];
      }
      const double length = std::sqrt(dot(vector, vector));
      for (std::size_t i = 0; i < vector.size(); ++i)
        values[rows <= columns ? k * columns + i : i * columns + k] = vector[i] /= length;
    }
  };
}

}  // namespace mixden::initializers
