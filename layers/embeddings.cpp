#include "mixden/embeddings.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/shapes.hpp"
#include "layers/layer.hpp"
#include "runtime/executor.hpp"

namespace mixden {

using namespace detail;

namespace {

class EmbeddingImpl final : public LayerBase {
 public:
  EmbeddingImpl(int count, int width, EmbeddingOptions options)
      : LayerBase("embedding", options.name), shape_{count, width}, options_(std::move(options)) {
    require(count > 0, "the number of categories", count, "positive");
    require(width > 0, "an embedding's width", width, "positive");
  }

  Outputs call(const std::vector<Tensor>& inputs) override {
    return take(weight("embeddings", shape_, options_.initializer, options_.dtype, options_.penalty), only(inputs));
  }

 private:
  Shape shape_;
  EmbeddingOptions options_;
};

/// Encodes each feature as a vector and, if `units` is not 0, passes that through the feature's own linear map.
class NumberEmbeddingImpl : public LayerBase {
 public:
  NumberEmbeddingImpl(std::string kind, std::string name, int units)
      : LayerBase(std::move(kind), std::move(name)), units_(units) {
    require(units >= 0, "units", units, "positive, or 0 for no linear map");
  }

  Outputs call(const std::vector<Tensor>& inputs) final {
    const Tensor vectors = encode(expand_dims(only(inputs, 1), -1));
    if (units_ == 0) return vectors;
    const int features = vectors.shape().end()[-2];
    const int width = vectors.shape().back();
    const Initializer glorot = initializers::uniform(std::sqrt(6.0 / (width + units_)));
    const Tensor kernel = weight("kernel", {features, width, units_}, glorot, vectors.dtype());
    const Tensor bias = weight("bias", {features, units_}, initializers::zeros(), vectors.dtype());
    // With the features in front, each is one matrix of the batch.
    const Tensor by_feature = move_axis(vectors, -2, 0);
    const Tensor mapped = matmul(reshape(by_feature, {features, -1, width}), kernel) + expand_dims(bias, 1);
    return move_axis(reshape(mapped, join(drop_last(by_feature.shape()), {units_})), 0, -2);
  }

 private:
  /// From [… , features, 1] to [… , features, width].
  virtual Tensor encode(const Tensor& x) = 0;

  int units_;
};

class PeriodicImpl final : public NumberEmbeddingImpl {
 public:
  PeriodicImpl(int frequencies, PeriodicEmbeddingOptions options)
      : NumberEmbeddingImpl("periodic_embedding", std::move(options.name), options.units),
        count_(frequencies),
        stddev_(options.stddev) {
    require(frequencies > 0, "the number of frequencies", frequencies, "positive");
    require(stddev_ > 0 && std::isfinite(stddev_), "stddev", stddev_, "positive and finite");
  }

 private:
  Tensor encode(const Tensor& x) override {
    const Parameter& frequencies =
        weight("frequencies", {x.shape().end()[-2], count_}, initializers::normal(stddev_), x.dtype());
    const Tensor angles = cast(x, frequencies.dtype()) * (2 * std::numbers::pi * frequencies);
    return concatenate({cos(angles), sin(angles)});
  }

  int count_;
  double stddev_;
};

class PiecewiseLinearImpl final : public NumberEmbeddingImpl {
 public:
  PiecewiseLinearImpl(const std::vector<std::vector<double>>& edges, PiecewiseLinearEmbeddingOptions options)
      : NumberEmbeddingImpl("piecewise_linear_embedding", std::move(options.name), options.units),
        dtype_(options.dtype) {
    if (edges.empty()) fail<ArgumentError>("there are no edges, so there is no feature");
    std::vector<double> all;
    for (const std::vector<double>& own : edges) {
      const bool is_finite = std::ranges::all_of(own, [](double edge) { return std::isfinite(edge); });
      if (own.size() < 2 || own.size() != edges[0].size() || !is_finite || !std::ranges::is_sorted(own)) {
        fail<ArgumentError>(
            "feature {} has {} edge(s); each needs at least 2 and as many as the first, finite and ascending",
            &own - edges.data(), own.size());
      }
      all.insert(all.end(), own.begin(), own.end());
    }
    edges_ = Parameter::buffer(Tensor::shared({static_cast<int>(edges.size()), static_cast<int>(edges[0].size())}, all),
                               float64);
  }

  void track(Tracker& tracker) override { tracker("edges", edges_); }

 private:
  Tensor encode(const Tensor& x) override {
    if (x.shape().end()[-2] != edges_.shape()[0])
      fail<ShapeError>("the input has {} values, but there are edges for {}", x.shape().end()[-2], edges_.shape()[0]);
    const int bins = edges_.shape()[1] - 1;
    const Tensor low = slice(edges_, 0, bins);
    const Tensor widths = slice(edges_, 1, bins + 1) - low;
    return cast(minimum(maximum((x - low) * where(widths, 1.0 / widths, 0.0), 0.0), 1.0), dtype_);
  }

  Parameter edges_;
  DType dtype_;
};

std::vector<std::vector<double>> quantiles_of(const Rows& table, int bins) {
  require(bins > 0, "bins", bins, "positive");
  if (table.rows() == 0) fail<DataError>("there are no rows to take quantiles from");
  check_values({table, "the table to take quantiles from"}, float64);
  std::vector<std::vector<double>> edges(table.width());
  std::vector<double> values(table.rows());
  for (int column = 0; column < table.width(); ++column) {
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = table(row, column);
    std::ranges::sort(values);
    for (int k = 0; k <= bins; ++k) {
      const double place = static_cast<double>(values.size() - 1) * k / bins;
      const auto below = static_cast<std::size_t>(place);
      edges[column].push_back(
          std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], place - std::floor(place)));
    }
  }
  return edges;
}

}  // namespace

Embedding::Embedding(int count, int width, EmbeddingOptions options)
    : TensorLayer(std::make_shared<EmbeddingImpl>(count, width, std::move(options))) {}

PeriodicEmbedding::PeriodicEmbedding(int frequencies, PeriodicEmbeddingOptions options)
    : TensorLayer(std::make_shared<PeriodicImpl>(frequencies, std::move(options))) {}

PiecewiseLinearEmbedding::PiecewiseLinearEmbedding(const std::vector<std::vector<double>>& edges,
                                                   PiecewiseLinearEmbeddingOptions options)
    : TensorLayer(std::make_shared<PiecewiseLinearImpl>(edges, std::move(options))) {}

PiecewiseLinearEmbedding::PiecewiseLinearEmbedding(const Rows& table, int bins, PiecewiseLinearEmbeddingOptions options)
    : PiecewiseLinearEmbedding(quantiles_of(table, bins), std::move(options)) {}

}  // namespace mixden
