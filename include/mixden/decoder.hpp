#pragma once

#include <memory>
#include <span>

#include "mixden/layout.hpp"
#include "mixden/predictor.hpp"

namespace mixden {

/// A head over the plain outputs of a network that runs elsewhere. It serves one thread.
///
///     md::Decoder decoder(md::Layout::preset("tfp-mixture-normal", 3, 2));
///     decoder.quantile(outputs, 0.95);
///     decoder.nll(outputs, y, gradient);
///     decoder.distribution(outputs).modes();
///
/// It has a workspace's queries, which take one row of outputs for their `x` and allocate nothing.
class Decoder final : public Predictor::Workspace {
 public:
  /// `dtype` is what it computes in.
  explicit Decoder(const Head& head, DType dtype = float32);
  explicit Decoder(const Layout& layout, DType dtype = float32) : Decoder(heads::from_layout(layout), dtype) {}
  Decoder(Decoder&&) noexcept;
  Decoder& operator=(Decoder&&) noexcept;
  ~Decoder();

  /// These take any number of rows, as a table or one after another in a flat span.
  Distribution distribution(const Rows& outputs) const;
  /// The negative log-likelihood, summed over the rows. Writes its gradient by each output, row after row, in the
  /// decoder's own element type. For one row it allocates nothing. Throws NumericError if either is not finite.
  double nll(const Rows& outputs, const Rows& y, std::span<float> gradient);
  double nll(const Rows& outputs, const Rows& y, std::span<double> gradient);

 private:
  explicit Decoder(const Model& model);

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mixden
