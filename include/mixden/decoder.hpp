#pragma once

#include <memory>
#include <span>

#include "mixden/layout.hpp"
#include "mixden/predictor.hpp"

namespace mixden {

/// Applies a head to the raw outputs of a network that runs elsewhere. Use one decoder for each thread.
///
///     md::Decoder decoder(md::Layout::preset("tfp-mixture-normal", 3, 2));
///     decoder.quantile(outputs, 0.95);
///     decoder.nll(outputs, y, gradient);
///     decoder.distribution(outputs).modes();
///
/// The queries inherited from Predictor::Workspace take one row of outputs as their `x`, and allocate nothing.
class Decoder final : public Predictor::Workspace {
 public:
  /// The decoder computes in `dtype`.
  explicit Decoder(const Head& head, DType dtype = float32);
  explicit Decoder(const Layout& layout, DType dtype = float32) : Decoder(heads::from_layout(layout), dtype) {}
  Decoder(Decoder&&) noexcept;
  Decoder& operator=(Decoder&&) noexcept;
  ~Decoder();

  /// `distribution` and `nll` take any number of rows, as a table or one after another in a flat span.
  Distribution distribution(const Rows& outputs) const;
  /// The negative log-likelihood, summed over the rows. Writes the derivative by each output to `gradient`, row after
  /// row; its element type must be the decoder's. A call with one row allocates nothing. Throws NumericError if the
  /// loss or the gradient is not finite.
  double nll(const Rows& outputs, const Rows& y, std::span<float> gradient);
  double nll(const Rows& outputs, const Rows& y, std::span<double> gradient);

 private:
  explicit Decoder(const Model& model);

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mixden
