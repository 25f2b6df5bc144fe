#pragma once

#include "distributions/families/formula.hpp"
#include "distributions/impl.hpp"
#include "mixden/custom.hpp"

namespace mixden::detail {

/// Turns the functions of a user's family or bijector into formulas, which take the parameters' elements and then the
/// value's.
class Tracer {
 public:
  /// `subject`, such as "the family rayleigh", is for errors. `ranks` may be empty, if all are 0.
  Tracer(std::string subject, const std::vector<Tensor>& parameters, const std::vector<int>& ranks,
         const Shape& value_shape);

  /// The key of a parameter in a Spec.
  static std::string key(std::size_t position) { return std::to_string(position); }
  const std::map<std::string, Tensor>& parameters() const { return parameters_; }
  /// The parameters' ranks, separated by spaces.
  const std::string& ranks() const { return ranks_; }

  /// `role` is the function's name.
  Formula trace(const CustomFamily::Function& function, std::string_view role) const;

 private:
  std::string subject_;
  std::map<std::string, Tensor> parameters_;
  std::string ranks_;
  std::vector<Tensor> stand_ins_;
  Tensor value_;
};

}  // namespace mixden::detail
