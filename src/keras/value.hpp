#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/json.hpp"
#include "mixden/tensor.hpp"

// A Keras tensor, and the rules by which its axes map to ours.
namespace mixden::detail::keras {

struct FinalLayer;

enum class Time {
  /// The same at every step, or in a model without sequences.
  none,
  /// Keras's tensor has an axis of time after that of rows.
  steps,
  /// Keras has only the value at the last step. Ours has a running value, which is right only there.
  last
};

/// Keras masks the steps at which any of these inputs of the model holds padding. Where that is in doubt the set is
/// left too small, which can only lead to a refusal.
using Mask = std::set<std::size_t>;

struct Value {
  enum class Kind {
    numbers,
    /// Held in float64, which keeps every index exact.
    integers,
    condition,
    /// The mask of a sequence.
    mask,
    mask_of_all_steps,
    /// The mask of the places within a row. Its tensor is 0 at those that are masked.
    window_mask
  };

  /// Without the axes of rows and time. A constant is shared, and keeps all its axes. Of the mask of a sequence
  /// only the shape counts.
  Tensor tensor;
  Time time = Time::none;
  Kind kind = Kind::numbers;
  Mask mask{};
  /// The index of the outermost model's sequence input, while the value is that input unchanged.
  std::optional<std::size_t> input{};
  /// Set if the value holds the parameters of a final distribution layer.
  std::shared_ptr<const FinalLayer> final_layer{};
  /// The tensor of the window mask that Keras attaches to it, if any.
  std::optional<Tensor> present{};

  bool is_integer() const { return kind == Kind::integers; }
  bool is_constant() const { return !tensor.is_per_row(); }
  /// The number of axes that Keras has and we do not.
  int hidden_axes() const { return is_constant() ? 0 : time == Time::steps ? 2 : 1; }
  int keras_rank() const { return tensor.rank() + hidden_axes(); }
  /// The extent of the last axis, or 0 if that is the axis of rows or time.
  int width() const { return tensor.rank() == 0 ? 0 : tensor.shape().back(); }
  /// The result of an operation on this value. Operations pass no mask on.
  Value with(const Tensor& result) const { return {result, time, is_integer() ? kind : Kind::numbers}; }

  /// A Keras axis, counted from the end, or nothing if it is that of rows or time. `added` axes are about to be
  /// inserted.
  std::optional<int> axis(int keras_axis, int added = 0) const;
};

using Values = std::vector<Value>;

/// A number, nested lists of numbers, or an array as Keras 3 writes it.
Tensor read_constant(const Json& json, std::string_view what);

/// As Keras casts to an integer type, which rounds towards 0.
Value as_integers(const Value& x);

/// Throws DataError for more values in a row than any network has, before they cost memory.
void check_size(const Shape& shape);

/// Throws DataError if a sequence meets the last step of one.
Time common_time(const Values& values);

std::vector<Tensor> tensors_of(const Values& values);

/// Tensors that broadcast as Keras's would by NumPy's rule. Throws DataError if that would mix up rows or steps.
std::vector<Tensor> aligned(const Values& values);

/// `aligned` for an element-wise operation, which also checks the size of the result.
std::vector<Tensor> broadcastable(const Values& values);

}  // namespace mixden::detail::keras
