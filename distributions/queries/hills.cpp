#include "distributions/queries/hills.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.hpp"

namespace mixden::detail {
namespace {

// `solve` and `pull_of` are not Eigen's because a Predictor calls them in real time, on small matrices. With Eigen's
// in-place LLT, `highest_mode` of 5 components took 1.2 to 1.5 times as long in 2 to 32 dimensions, and with its
// products too, 1.4 to 1.6 times (Eigen 3.4, GCC 12 at -O3, AMD EPYC). It drew level only at 64.

/// Overwrites `right` with matrix⁻¹ · right, and spoils the matrix. A positive definite one needs no pivots.
void solve(std::span<double> matrix, std::size_t size, std::span<double> right) {
  const std::size_t width = right.size() / size;
  for (std::size_t j = 0; j < size; ++j) {
    if (!(matrix[j * size + j] > 0))
      fail<NumericError>("a covariance is too close to singular for its modes to be found");
    for (std::size_t i = 0; i < size; ++i) {
      const double factor = i == j ? 0 : matrix[i * size + j] / matrix[j * size + j];
      for (std::size_t k = j; k < size && factor != 0; ++k) matrix[i * size + k] -= factor * matrix[j * size + k];
      for (std::size_t k = 0; k < width && factor != 0; ++k) right[i * width + k] -= factor * right[j * width + k];
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t k = 0; k < width; ++k) right[i * width + k] /= matrix[i * size + i];
  }
}

/// Writes matrix · (to − from), and returns the squared distance in that metric.
double pull_of(std::span<const double> matrix, std::span<const double> from, const double* to, std::span<double> pull) {
  double distance = 0;
  for (std::size_t i = 0; i < from.size(); ++i) {
    double sum = 0;
    for (std::size_t j = 0; j < from.size(); ++j) sum += matrix[i * from.size() + j] * (to[j] - from[j]);
    pull[i] = sum;
    distance += sum * (to[i] - from[i]);
  }
  return distance;
}

}  // namespace

Hills::Hills(std::size_t components, std::size_t size)
    : size_(size),
      hills_(components, {.precision = std::vector<double>(size * size), .pull = std::vector<double>(size)}),
      point_(size),
      metric_(size * size),
      matrix_(size * size),
      slope_(size),
      step_(size) {}

void Hills::read(const double* p) {
  count_ = 0;
  for (std::size_t k = 0; k < hills_.size(); ++k, p += 2 + size_ + matrix_.size()) {
    if (p[0] == -INFINITY) continue;
    Hill& hill = hills_[count_++];
    hill.log_peak = p[0];
    hill.df = p[1];
    hill.centre = p + 2;
    for (std::size_t at = 0; at < matrix_.size(); ++at) hill.precision[at] = at % (size_ + 1) == 0 ? 1 : 0;
    std::copy_n(p + 2 + size_, matrix_.size(), matrix_.begin());
    solve(matrix_, size_, hill.precision);
  }
}

/// Starts a little off the hill's centre, which by symmetry could be a saddle of the mixture.
void Hills::start_from(const Hill& hill) {
  for (std::size_t i = 0; i < size_; ++i)
    point_[i] = hill.centre[i] + 1e-3 * std::cos(i) / std::sqrt(hill.precision[i * size_ + i]);
}

void Hills::climb(double tolerance, int steps) {
  while (steps > 0 && shift() > tolerance) --steps;
}

/// One step of mean shift (Carreira-Perpiñán, 2000), which never goes downhill. Returns its squared length in
/// `metric_`.
double Hills::shift() {
  const std::span hills(hills_.data(), count_);
  double top = -INFINITY;
  for (Hill& hill : hills) {
    const double distance = pull_of(hill.precision, point_, hill.centre, hill.pull);
    const double power = hill.df + static_cast<double>(size_);
    const bool is_normal = std::isinf(hill.df);
    hill.log_height = hill.log_peak - 0.5 * (is_normal ? distance : power * std::log1p(distance / hill.df));
    hill.gain = is_normal ? 1 : power / (hill.df + distance);
    top = std::max(top, hill.log_height);
  }
  std::ranges::fill(slope_, 0);
  std::ranges::fill(metric_, 0);
  double total = 0;
  for (const Hill& hill : hills) {
    const double share = std::exp(hill.log_height - top);
    total += share;
    for (std::size_t i = 0; i < size_; ++i) slope_[i] += share * hill.gain * hill.pull[i];
    for (std::size_t at = 0; at < metric_.size(); ++at) metric_[at] += share * hill.gain * hill.precision[at];
  }
  log_height_ = top + std::log(total);
  for (double& entry : metric_) entry /= total;
  for (double& entry : slope_) entry /= total;
  std::ranges::copy(metric_, matrix_.begin());
  std::ranges::copy(slope_, step_.begin());
  solve(matrix_, size_, step_);
  std::ranges::transform(point_, step_, point_.begin(), std::plus());
  return std::inner_product(step_.begin(), step_.end(), slope_.begin(), 0.0);
}

std::vector<Mode> Hills::modes(const double* p) {
  read(p);
  std::vector<Mode> modes;
  for (const Hill& hill : std::span(hills_.data(), count_)) {
    start_from(hill);
    climb(1e-22, 2500);
    const auto is_same = [&](const Mode& known) { return pull_of(metric_, point_, known.value.data(), step_) < 1e-2; };
    if (std::ranges::none_of(modes, is_same)) modes.push_back({point_, log_height_});
  }
  rank(modes);
  return modes;
}

void Hills::highest_mode(const double* p, double* mode) {
  read(p);
  const std::span hills(hills_.data(), count_);
  std::fill_n(mode, size_, NAN);
  if (hills.empty()) return;
  // The highest mode is at least as high as the highest peak, and some component gives at least 1 / count of its
  // density. So a climb from a lower peak than `least` is not needed.
  const double least = std::ranges::max_element(hills, {}, &Hill::log_peak)->log_peak - std::log(count_);
  double best = -INFINITY;
  for (const Hill& hill : hills) {
    if (hill.log_peak < least) continue;
    start_from(hill);
    climb(1e-8, 50);
    if (!(log_height_ > best)) continue;
    best = log_height_;
    std::ranges::copy(point_, mode);
  }
  if (best == -INFINITY) return;
  std::copy_n(mode, size_, point_.begin());
  climb(1e-16, 200);
  std::ranges::copy(point_, mode);
}

}  // namespace mixden::detail
