// Prints the microseconds for the log-density of one row, from a network whose sizes Eigen knows when it is compiled,
// as RTNeural's are. latency.py compiles it for each workload, with -march=native and the macros below.
#define EIGEN_STACK_ALLOCATION_LIMIT 0
#include <Eigen/Core>
#include <cstdio>
#include <memory>
#include <numbers>

#include "../timing.hpp"

namespace {

constexpr int targets = TARGETS;
constexpr int components = COMPONENTS;
constexpr bool is_full = FULL;
constexpr int head = is_full ? components * (1 + targets + targets * (targets + 1) / 2) : 3 * components * targets;
const float half_log_two_pi = 0.5F * std::log(2 * std::numbers::pi_v<float>);

template <int Rows, int Columns = 1>
using Array = Eigen::Array<float, Rows, Columns>;

namespace activations {
auto tanh(const auto& x) { return x.tanh(); }
auto relu(const auto& x) { return x.max(0.0F); }
auto elu(const auto& x) { return x.max(0.0F) + (x.min(0.0F).exp() - 1.0F); }
auto silu(const auto& x) { return x * x.logistic(); }
}  // namespace activations

template <int Inputs, int Outputs, int... Rest>
struct Network {
  const Array<head>& operator()(const Array<Inputs>& x) {
    y.matrix().noalias() = kernel * x.matrix() + bias;
    if constexpr (sizeof...(Rest) == 0) {
      return y;
    } else {
      y = activations::ACTIVATION(y);
      return rest(y);
    }
  }

  using Kernel = Eigen::Matrix<float, Outputs, Inputs>;
  Kernel kernel = Kernel::Random() * std::sqrt(6.0F / (Inputs + Outputs));
  Eigen::Vector<float, Outputs> bias = Eigen::Vector<float, Outputs>::Zero();
  Array<Outputs> y;
  static auto make_rest() {
    if constexpr (sizeof...(Rest) > 0) return Network<Outputs, Rest...>();
    if constexpr (sizeof...(Rest) == 0) return 0;
  }
  decltype(make_rest()) rest = make_rest();
};

template <class T>
typename T::PlainObject positive(const T& raw) {
  return raw.max(0.0F) + (-raw.abs()).exp().log1p() + 1e-6F;
}

/// The sum of each row's log-sum-exp.
template <int Rows>
float total_of_logsumexp(const Array<Rows, components>& terms) {
  const Array<Rows> top = terms.rowwise().maxCoeff();
  const Array<Rows, components> shifted = terms.colwise() - top;
  const Array<Rows, components> weights = shifted.exp();
  return (top + weights.rowwise().sum().log()).sum();
}

[[maybe_unused]] float log_prob(const float* outputs, const Array<targets>& y) {
  if constexpr (is_full) {
    const auto part = [&](int k) { return Eigen::Map<const Array<1, components>>(outputs + k * components); };
    const Array<components, targets> diagonal =
        positive(Eigen::Map<const Array<components, targets>>(outputs + (1 + targets) * components));
    Array<components, targets> z;
    for (int i = 0, below = 1 + 2 * targets; i < targets; ++i) {
      z.col(i) = y[i] - part(1 + i).transpose();
      for (int j = 0; j < i; ++j) z.col(i) -= part(below++).transpose() * z.col(j);
      z.col(i) /= diagonal.col(i);
    }
    const Array<components, targets> costs = 0.5F * z.square() + diagonal.log() + half_log_two_pi;
    return total_of_logsumexp<1>(part(0) - costs.rowwise().sum().transpose()) - total_of_logsumexp<1>(part(0));
  } else {
    using Block = Array<targets, components>;
    const auto part = [&](int k) { return Eigen::Map<const Block>(outputs + k * targets * components); };
    const Block scales = positive(part(2));
    const Block offsets = part(1).colwise() - y;
    return total_of_logsumexp<targets>(part(0) - 0.5F * (offsets / scales).square() - scales.log() - half_log_two_pi) -
           total_of_logsumexp<targets>(part(0));
  }
}

}  // namespace

int main() {
  const auto network = std::make_unique<Network<INPUTS, HIDDEN, head>>();
  Array<INPUTS> x = Array<INPUTS>::Random();
  Array<targets> y = Array<targets>::Random();
  std::printf("%.3f\n", mixden::bench::microseconds_for_a_call([&] {
                // The compiler must take the row as new, and the result as used.
                asm volatile("" : : "g"(&x), "g"(&y) : "memory");
                [[maybe_unused]] const volatile float result = log_prob((*network)(x).data(), y);
              }));
}
