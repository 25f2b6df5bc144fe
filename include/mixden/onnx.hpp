#pragma once

#include <filesystem>
#include <string_view>

#include "mixden/estimator.hpp"
#include "mixden/heads.hpp"

namespace mixden {

struct OnnxOptions {
  /// Whether the file gives means, standard deviations and the probabilities of classes. Without them it has only the
  /// distribution's parameters, which every family can give.
  bool moments = true;
};

/// Writes an ONNX file with an input for each feature; docs/onnx.md describes it. The path is replaced atomically.
/// Throws ArgumentError, which names the cause, for a model that ONNX cannot express, and FileError if the file cannot
/// be written.
///
///     md::export_onnx(md::Estimator::load("model.h5"), "model.onnx");
void export_onnx(const Estimator& estimator, const std::filesystem::path& path, const OnnxOptions& options = {});
/// Writes any model, with its own inputs and outputs. A model of sequences becomes one step, with its state as a
/// further input and output. An estimator's model is written as that estimator is.
void export_onnx(const Model& model, const std::filesystem::path& path, const OnnxOptions& options = {});

namespace heads {
/// The head that turns an exported file's output `parameters` back into a distribution. `layout` is the text of the
/// file's metadata `parameters_layout`. Throws DataError if that text is damaged.
///
///     md::Decoder decoder(md::heads::from_onnx_layout(text), md::float64);
///     decoder.quantile(parameters, 0.95);
Head from_onnx_layout(std::string_view layout);
}  // namespace heads

}  // namespace mixden
