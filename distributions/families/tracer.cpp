#include "distributions/families/tracer.hpp"

namespace mixden::detail {

Tracer::Tracer(std::string subject, const std::vector<Tensor>& parameters, const std::vector<int>& ranks,
               const Shape& value_shape)
    : subject_(std::move(subject)), value_(Input(value_shape, float64)) {
  if (!ranks.empty() && ranks.size() != parameters.size())
    fail<ArgumentError>("{} got {} parameters; it needs {}", subject_, parameters.size(), ranks.size());
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (!parameters[k].defined()) fail<ArgumentError>("parameter {} of {} is an empty tensor", k, subject_);
    const int rank = ranks.empty() ? 0 : ranks[k];
    if (rank < 0 || rank > parameters[k].rank()) {
      fail<ArgumentError>("{}: a parameter's rank is {}, but parameter {} has shape {}", subject_, rank, k,
                          to_string(parameters[k].shape()));
    }
    parameters_[key(k)] = parameters[k];
    stand_ins_.push_back(Input(take_last(parameters[k].shape(), rank), float64));
    ranks_ += fmt::format("{}{}", k == 0 ? "" : " ", rank);
  }
}

Formula Tracer::trace(const CustomFamily::Function& function, std::string_view role) const {
  if (!function) fail<ArgumentError>("{} has no {}", subject_, role);
  std::vector<Tensor> inputs = stand_ins_;
  inputs.push_back(value_);
  try {
    const Tensor result = function(value_, stand_ins_);
    if (result.size() != 1)
      fail<ShapeError>("the {} of {} gives shape {}, not one number", role, subject_, to_string(result.shape()));
    return {inputs, result};
  } catch (const ArgumentError& error) {
    fail<ArgumentError>("the {} of {}: {}", role, subject_, error.what());
  }
}

}  // namespace mixden::detail
