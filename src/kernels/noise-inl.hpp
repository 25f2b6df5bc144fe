// `noise_at` for a line of rows. Highway compiles this header once for each instruction set.
#if defined(MIXDEN_KERNELS_NOISE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MIXDEN_KERNELS_NOISE_INL
#undef MIXDEN_KERNELS_NOISE_INL
#else
#define MIXDEN_KERNELS_NOISE_INL
#endif

#include "kernels/math-inl.hpp"
#include "kernels/sources.hpp"

HWY_BEFORE_NAMESPACE();
namespace mixden::detail::HWY_NAMESPACE {

template <class T>
class Noise {
  using M = Math<T>;

 public:
  /// `keys` holds the noise key of each of `tile_rows` rows.
  explicit Noise(const std::uint64_t* keys) : keys_(keys) {
    for (int r = 0; M::single && r < tile_rows; ++r) {
      low_[r] = static_cast<std::uint32_t>(keys[r]);
      high_[r] = static_cast<std::uint32_t>(keys[r] >> 32U);
    }
  }

  /// `noise_at` for one element of the rows from `row` on, a row in each lane.
  HWY_INLINE typename M::V at(std::size_t row, std::uint32_t element) const {
    if constexpr (M::single) {
      const hn::RebindToUnsigned<typename M::D> u;
      auto x = hn::Add(hn::LoadU(u, &low_[row]), hn::Set(u, element * noise_stride));
      x = hn::Add(hn::Mul(hn::Xor(x, hn::ShiftRight<17>(x)), hn::Set(u, noise_factors[0])), hn::LoadU(u, &high_[row]));
      x = hn::Mul(hn::Xor(x, hn::ShiftRight<11>(x)), hn::Set(u, noise_factors[1]));
      x = hn::Mul(hn::Xor(x, hn::ShiftRight<15>(x)), hn::Set(u, noise_factors[2]));
      const auto bits = hn::ShiftRight<9>(hn::Xor(x, hn::ShiftRight<14>(x)));
      // The bits become the fraction of a float from 1 to 2. Subtracting 1 − 2⁻²⁴ gives (bits + ½) · 2⁻²³ exactly.
      return hn::Sub(hn::Or(hn::BitCast(M::d, bits), M::all(1)), M::all(1 - 0x1p-24));
    } else {
      std::array<T, M::lanes> values;
      for (std::size_t r = 0; r < M::lanes; ++r) values[r] = noise_at<T>(keys_[row + r], element);
      return M::load(values.data());
    }
  }

 private:
  const std::uint64_t* keys_;
  HWY_ALIGN std::array<std::uint32_t, tile_rows> low_;
  HWY_ALIGN std::array<std::uint32_t, tile_rows> high_;
};

}  // namespace mixden::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
