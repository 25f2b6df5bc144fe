#pragma once

#include "layers/model.hpp"

namespace mixden::detail {

/// A value that a higher level, such as the estimator, keeps with a model. Null if the path holds none of this type.
template <class T>
const T* find_datum(const Model& model, std::string_view path) {
  const auto found = model.body().entries.find(path);
  return found == model.body().entries.end() ? nullptr : std::get_if<T>(found->second.datum());
}

}  // namespace mixden::detail
