#pragma once

#include <array>
#include <span>
#include <utility>

#include "distributions/bijectors/bijector.hpp"
#include "distributions/combinators/transformed.hpp"
#include "mixden/combinators.hpp"

// A bijector is a struct template over T, a Tensor or a double, whose data members are its parameters: a T for a
// number, and a std::span<const T> for a vector of any length. It describes one coordinate, and has
//
//     traits              its range and domain, and whether it decreases
//     fields              the names and domains of its parameters, and which are vectors; if it has any
//     forward(x)          y, for x strictly inside the domain
//     inverse(y)          x, for y strictly inside the range
//     log_jacobian(y)     log |dx / dy| there
//
// and may have
//
//     stretch()           |dy / dx|, which a straight one must have
//     check(sizes)        static; throws ShapeError unless its parameters may have these numbers of elements
//     add_knots(knots)    for doubles; adds each y at which the formula changes, for quadrature and modes
//
// A tensor cannot branch, so choose among the elements of a vector with `where`. The file ends with
// MIXDEN_DEFINE_BIJECTOR and the factory that combinators.hpp declares, and registry.hpp lists the name. Gradients,
// masses, every query, the saved form and the JSON form then follow.
namespace mixden::detail {

struct BijectorField {
  const char* name;
  /// The values that each element may have.
  Domain domain;
  bool is_vector = false;
};

template <template <class> class Formulas>
class ScalarBijector final : public BijectorImpl {
 public:
  /// `length_of(field)` is asked for each vector, in order. The lengths follow the name in the bijector's words.
  template <class LengthOf>
  static BijectorPointer create(std::string name, const LengthOf& length_of) {
    std::vector<Slot> slots;
    std::array<int, fields.size()> sizes{};
    for (const BijectorField& field : fields) {
      const int size = field.is_vector ? length_of(field) : 1;
      if (field.is_vector) name += fmt::format(" {}", size);
      sizes.at(slots.size()) = size;
      slots.push_back({field.name, field.domain, field.is_vector ? 1 : 0, size});
    }
    if constexpr (requires { Formulas<double>::check(sizes); }) Formulas<double>::check(sizes);
    return std::make_shared<ScalarBijector>(std::move(name), Formulas<double>::traits, std::move(slots));
  }

  using BijectorImpl::BijectorImpl;

  void add_knots([[maybe_unused]] const double* p, [[maybe_unused]] std::vector<double>& knots) const override {
    if constexpr (requires { member(p).add_knots(knots); }) member(p).add_knots(knots);
  }

 private:
  static constexpr auto fields = [] {
    if constexpr (requires { Formulas<double>::fields; }) {
      return Formulas<double>::fields;
    } else {
      return std::array<BijectorField, 0>{};
    }
  }();

  /// Parameter k, whose elements `p` then moves past.
  template <std::size_t k, class T>
  auto take(const T*& p) const {
    if constexpr (fields[k].is_vector) {
      const std::span<const T> elements(p, slots()[k].size);
      p += elements.size();
      return elements;
    } else {
      return *p++;
    }
  }

  // A braced list is evaluated from left to right, so the calls of `take` move `p` in order.
  template <class T>
  Formulas<T> member([[maybe_unused]] const T* p) const {
    return [&]<std::size_t... k>(std::index_sequence<k...>) {
      return Formulas<T>{this->template take<k>(p)...};
    }(std::make_index_sequence<fields.size()>{});
  }

  template <class T>
  T evaluate(Function function, const T* p, const T& argument) const {
    const Formulas<T> own = member(p);
    if constexpr (Formulas<T>::traits.is_straight) {
      if (function == Function::stretch) return own.stretch();
    }
    if (function == Function::forward) return own.forward(argument);
    return function == Function::inverse ? own.inverse(argument) : own.log_jacobian(argument);
  }

  Tensor apply(Function function, const Tensor* p, const Tensor& x) const override { return evaluate(function, p, x); }
  double apply(Function function, const double* p, double x) const override { return evaluate(function, p, x); }
};

}  // namespace mixden::detail

/// Defines the two functions that the registry declares for a bijector.
#define MIXDEN_DEFINE_BIJECTOR(word, Formulas)                                                                     \
  mixden::detail::BijectorPointer mixden::detail::make_##word##_bijector(const Spec& spec) {                       \
    return ScalarBijector<formulas::Formulas>::create(                                                             \
        #word, [&](const BijectorField& field) { return parameter_size(spec, field.name, 1); });                   \
  }                                                                                                                \
  mixden::detail::BijectorPointer mixden::detail::read_##word##_bijector(Words& words) {                           \
    return ScalarBijector<formulas::Formulas>::create(#word, [&](const BijectorField&) { return words.count(); }); \
  }
