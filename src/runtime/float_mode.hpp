#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace mixden::detail {

/// Sets, for a scope, whether this thread flushes subnormal numbers to zero. Each task sets the mode for itself, since
/// a result must not depend on the thread that it happened to run on.
class FloatMode {
 public:
#if defined(__x86_64__)
  explicit FloatMode(bool flush) : previous_(_mm_getcsr()) {
    if ((previous_ & flush_bits) != (flush ? flush_bits : 0))
      _mm_setcsr(flush ? previous_ | flush_bits : previous_ & ~flush_bits);
  }
  ~FloatMode() {
    if (((_mm_getcsr() ^ previous_) & flush_bits) != 0) _mm_setcsr(previous_);
  }
#else
  // Only x86 is slow on subnormal numbers, so other processors keep them.
  explicit FloatMode(bool) {}
#endif
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

#if defined(__x86_64__)
 private:
  /// MXCSR's flush-to-zero and denormals-are-zero.
  static constexpr unsigned flush_bits = 0x8040;
  unsigned previous_;
#endif
};

}  // namespace mixden::detail
