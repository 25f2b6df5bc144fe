#pragma once

#include "layers/model.hpp"

namespace mixden::detail {

/// What a higher part of the library keeps with a model. Null if there is nothing of that type at the path.
template <class T>
const T* find_datum(const Model& model, std::string_view path) {
  const auto found = model.body().entries.find(path);
  return found == model.body().entries.end() ? nullptr : std::get_if<T>(found->second.datum());
}

}  // namespace mixden::detail
