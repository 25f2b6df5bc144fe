#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <variant>
#include <vector>

#include "mixden/distribution.hpp"

namespace mixden {

/// What a layer gives: a tensor or a distribution. Asking for the other is an ArgumentError.
class Output {
 public:
  Output(const Tensor& tensor) : value_(tensor) {}
  Output(const Distribution& distribution) : value_(distribution) {}

  bool is_distribution() const { return value_.index() == 1; }
  Tensor tensor() const;
  Distribution distribution() const;
  operator Tensor() const { return tensor(); }
  operator Distribution() const { return distribution(); }

 private:
  std::variant<Tensor, Distribution> value_;
};

/// The outputs of a model: one, or several with names.
///
///     md::Outputs{{"embedding", z}, {"reconstruction", decoder(z)}}
class Outputs {
 public:
  struct Named {
    Named(std::string label, Output output) : name(std::move(label)), value(std::move(output)) {}

    std::string name;
    Output value;
  };

  /// One output, named "output".
  template <class T>
    requires std::derived_from<T, Tensor> || std::derived_from<T, Distribution> || std::same_as<T, Output>
  Outputs(const T& only) : items_{{"output", only}} {}
  Outputs(std::initializer_list<Named> items) : Outputs(std::vector<Named>(items)) {}
  explicit Outputs(std::vector<Named> items);

  const std::vector<Named>& items() const { return items_; }
  /// The output of this name. If there is none, throws an ArgumentError that lists the names.
  Output operator[](const std::string& name) const;
  /// `only`, `tensor` and `distribution` throw ArgumentError if there are several outputs.
  Output only() const;
  Tensor tensor() const { return only().tensor(); }
  Distribution distribution() const { return only().distribution(); }

 private:
  std::vector<Named> items_;
};

}  // namespace mixden
