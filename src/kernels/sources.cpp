#include "kernels/sources.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sources.cpp"
#include <hwy/foreach_target.h>

#include "kernels/noise-inl.hpp"
#include "kernels/panels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {
namespace {

template <class T>
struct Source : Panels<T> {
  static void rows(const Lines& lines, const void* const* addresses) {
    const auto* from = reinterpret_cast<const T* const*>(addresses);
    T* const* to = lines.item<T>(0);
    const std::size_t count = lines.rows;
    // The transposition reads four columns at a time, and must not pass the end of a row.
    const int whole = lines.outputs / 4 * 4;
    for (std::size_t r = 0; whole > 0 && r < count; r += Panels<T>::lanes)
      Panels<T>::transpose(from + r, whole, [=](std::size_t column) { return to[column] + r; });
    for (int column = whole; column < lines.outputs; ++column) {
      T* line = to[column];
      for (std::size_t r = 0; r < count; ++r) line[r] = from[r][column];
    }
  }

  static void noise(const Lines& lines, const std::uint64_t* keys) {
    const Noise<T> source(keys);
    const std::size_t count = lines.rows;
    for (int element = 0; element < lines.outputs; ++element) {
      T* line = lines.item<T>(0)[element];
      for (std::size_t r = 0; r < count; r += Panels<T>::lanes) Panels<T>::store(source.at(r, element), line + r);
    }
  }

  static constexpr Sources table{rows, noise};
};

}  // namespace

const Sources* select_sources(DType dtype) { return dtype == float32 ? &Source<float>::table : &Source<double>::table; }

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mixden::detail {

HWY_EXPORT(select_sources);
const Sources& sources(DType dtype) { return *HWY_DYNAMIC_DISPATCH(select_sources)(dtype); }

}  // namespace mixden::detail
#endif
