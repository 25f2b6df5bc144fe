#pragma once

#include <string>

#include "kernels/lines.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail {

/// A function from several numbers to one that a higher level, such as a family, supplies, so that the graph knows no
/// family by name.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Identifies the function in a saved graph.
  virtual std::string name() const = 0;
  virtual bool accepts(int arguments) const = 0;
  virtual bool is_differentiable() const = 0;
  /// The work for each argument and result of one call, in multiply-adds. It decides when threads are worth using.
  virtual double cost() const { return 24; }

  /// An item's inputs are the arguments. Its outputs are the value and then, if there is more than one, the partial
  /// derivative by each argument. No output is also an input. `scratch` holds one vector for each argument.
  virtual void run(DType dtype, const Lines& lines, void* scratch) const = 0;
};

}  // namespace mixden::detail
