#pragma once

#include <cstddef>
#include <memory>

#include "mixden/shape.hpp"

namespace mixden::detail {

/// The widest SIMD vector, in bytes.
inline constexpr std::size_t vector_bytes = 64;

constexpr std::size_t bytes_of(DType dtype) { return dtype == float32 ? sizeof(float) : sizeof(double); }
constexpr std::size_t round_up(std::size_t n, std::size_t unit) { return (n + unit - 1) / unit * unit; }

inline double read(DType dtype, const void* data, std::size_t at) {
  return dtype == float32 ? static_cast<const float*>(data)[at] : static_cast<const double*>(data)[at];
}

inline void write(DType dtype, void* data, std::size_t at, double value) {
  if (dtype == float32) {
    static_cast<float*>(data)[at] = static_cast<float>(value);
  } else {
    static_cast<double*>(data)[at] = value;
  }
}

/// Calls `body` with a float or a double, so that it can be written once for both.
template <class Body>
decltype(auto) with_type(DType dtype, Body&& body) {
  return dtype == float32 ? body(float{}) : body(double{});
}

/// An aligned array of numbers. A whole vector may be read or written from any element on, so kernels have no tails.
class Buffer {
 public:
  struct Uninitialized {};

  Buffer() = default;
  /// Filled with zeros.
  Buffer(DType dtype, std::size_t size);
  Buffer(DType dtype, std::size_t size, Uninitialized);

  Buffer copy() const;
  /// Copies the values of a buffer of the same type and size, keeping this one's address.
  void assign(const Buffer& other);
  void clear();

  DType dtype() const { return dtype_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * bytes_of(dtype_); }
  void* data(std::size_t first = 0) { return memory_.get() + first * bytes_of(dtype_); }
  const void* data(std::size_t first = 0) const { return memory_.get() + first * bytes_of(dtype_); }

  double operator[](std::size_t at) const { return read(dtype_, data(), at); }
  void set(std::size_t at, double value) { write(dtype_, data(), at, value); }

 private:
  struct Release {
    void operator()(std::byte* memory) const;
  };

  DType dtype_ = float64;
  std::size_t size_ = 0;
  std::unique_ptr<std::byte, Release> memory_;
};

}  // namespace mixden::detail
