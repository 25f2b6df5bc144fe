#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "distributions/words.hpp"
#include "kernels/map.hpp"
#include "mixden/tensor.hpp"

namespace mixden::detail {

/// A traced function from some numbers to one, as a list of element-wise steps. So it applies to tensors of any
/// batch shape and either precision, and to doubles.
class Formula {
 public:
  /// The numbers are the elements of `inputs`, in order. Throws ArgumentError if `result` depends on anything else.
  Formula(const std::vector<Tensor>& inputs, const Tensor& result);
  /// Reads what `text` wrote.
  explicit Formula(Words& words);

  std::string text() const;
  int arity() const { return arity_; }
  Tensor operator()(std::vector<Tensor> values) const;
  double operator()(std::vector<double> values) const;

 private:
  /// Each step appends its result to a list that begins with the arguments. Operands are positions in that list, and
  /// its last entry is the formula's result.
  struct Step {
    /// Empty for a constant, and for a step that stops the gradient.
    std::optional<Map> map;
    std::array<int, 3> operands{};
    double constant = 0;
    bool stops_gradient = false;

    int arity() const { return map ? arity_of(*map) : stops_gradient ? 1 : 0; }
  };

  using Positions = std::vector<int>;
  int add(const Step& step);
  Positions add_node(const Node& node, const std::vector<Positions>& inputs);

  int arity_ = 0;
  std::vector<Step> steps_;
};

}  // namespace mixden::detail
