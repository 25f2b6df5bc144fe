#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "mixden/tensor.hpp"

namespace mixden::detail {

class Kernel;

/// A scalar distribution as plain float64 functions of its packed parameters, for queries that iterate.
class Law {
 public:
  virtual ~Law() = default;
  /// In prefix form, such as "mixture 5 normal". `read_law` turns it back into the law.
  virtual std::string name() const = 0;
  /// The number of packed parameters.
  virtual int arity() const = 0;
  /// Whether the cdf has jumps.
  virtual bool has_atoms() const = 0;
  virtual double cdf(const double* parameters, double x) const = 0;
  virtual double survival(const double* parameters, double x) const = 0;
  virtual double quantile(const double* parameters, double probability) const = 0;
};

using LawPointer = std::shared_ptr<const Law>;

struct PackedLaw {
  LawPointer law;
  /// In float64, along the last axis.
  Tensor parameters;
};

/// The words of a kernel's name, which may come from a file.
class Words {
 public:
  explicit Words(std::string_view text);
  std::string_view next();
  /// The next word as a positive number.
  int count();
  bool done() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

/// Its arguments are the law's parameters and a probability.
std::shared_ptr<const Kernel> quantile_kernel(LawPointer law);

}  // namespace mixden::detail
