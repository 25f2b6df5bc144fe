#include <Eigen/QR>

#include "mixden/parameter.hpp"

namespace mixden::initializers {

// The Q of normal draws gives every orthogonal matrix the same chance, once R's diagonal is positive (Mezzadri, 2007).
Initializer orthogonal() {
  return [](std::span<double> values, const Shape& shape, Generator& generator) {
    const Eigen::Index columns = shape.empty() ? 1 : shape.back();
    const Eigen::Index rows = std::ssize(values) / columns;
    Eigen::MatrixXd draws(std::max(rows, columns), std::min(rows, columns));
    for (double& value : std::span(draws.data(), draws.size())) value = generator.normal();
    const Eigen::HouseholderQR<Eigen::MatrixXd> factors(draws);
    Eigen::MatrixXd basis = Eigen::MatrixXd::Zero(draws.rows(), draws.cols());
    basis.diagonal() = factors.matrixQR().diagonal().cwiseSign();
    basis.applyOnTheLeft(factors.householderQ());
    // Eigen's matrices lie column after column, and a kernel row after row.
    if (rows > columns) basis.transposeInPlace();
    std::copy_n(basis.data(), basis.size(), values.begin());
  };
}

}  // namespace mixden::initializers
