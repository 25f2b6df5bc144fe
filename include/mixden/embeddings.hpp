#pragma once

#include <string>
#include <vector>

#include "mixden/layer.hpp"
#include "mixden/rows.hpp"

// Layers that turn each of a row's values into a vector: an input of shape [f] gives [f, width].
namespace mixden {

struct EmbeddingOptions {
  std::string name{};
  Initializer initializer = initializers::uniform(0.05);
  /// A penalty applies to every row of the table, so with one a step's cost grows with `count`.
  Penalty penalty{};
  DType dtype = float32;
};

/// A learnt vector for each of `count` categories, which are numbered from 0. Any other number is a DataError. A
/// training step moves only the vectors that its batch looked up, so its cost does not grow with `count`.
class Embedding final : public TensorLayer {
 public:
  Embedding(int count, int width, EmbeddingOptions options = {});
};

struct PeriodicEmbeddingOptions {
  std::string name{};
  /// The standard deviation of the initial frequencies, in turns per unit of the input.
  double stddev = 0.3;
  /// If not 0, each feature's vector then passes through a linear map of its own, to this width.
  int units = 0;
};

/// The cosines and then the sines of 2π w x, for `frequencies` learnt values w of each number x (Gorishniy, Rubachev
/// and Babenko, 2022). They suit sharp or repeating effects of standardised numbers.
class PeriodicEmbedding final : public TensorLayer {
 public:
  explicit PeriodicEmbedding(int frequencies, PeriodicEmbeddingOptions options = {});
};

struct PiecewiseLinearEmbeddingOptions {
  std::string name{};
  /// If not 0, each feature's vector then passes through a linear map of its own, to this width.
  int units = 0;
  /// The element type of the result. The input is read in float64, so it needs no standardising.
  DType dtype = float32;
};

/// How far each number has passed through each of its bins: 0 below the bin, 1 above it, and linear within.
class PiecewiseLinearEmbedding final : public TensorLayer {
 public:
  /// `edges` has each feature's bin edges in ascending order, equally many for all features. A bin of width 0 gives 0.
  explicit PiecewiseLinearEmbedding(const std::vector<std::vector<double>>& edges,
                                    PiecewiseLinearEmbeddingOptions options = {});
  /// The edges are the quantiles of each column of the table.
  PiecewiseLinearEmbedding(const Rows& table, int bins, PiecewiseLinearEmbeddingOptions options = {});
};

}  // namespace mixden
