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

/// Writes a file for ONNX Runtime and its like, with an input for each feature; docs/onnx.md describes it. Whatever
/// happens, the path holds the old file or the new one, whole. Throws ArgumentError, which names the part, for what
/// ONNX cannot express, and FileError if it cannot write.
///
///     md::export_onnx(md::Estimator::load("model.h5"), "model.onnx");
void export_onnx(const Estimator& estimator, const std::filesystem::path& path, const OnnxOptions& options = {});
/// A model of sequences becomes one step, with its state as a further input and output. An estimator's model is written
/// as that estimator.
void export_onnx(const Model& model, const std::filesystem::path& path, const OnnxOptions& options = {});

namespace heads {
/// The distribution that an exported file's `parameters` stand for, from the text of its metadata `parameters_layout`.
/// Throws DataError if the text is damaged.
///
///     md::Decoder decoder(md::heads::from_onnx_layout(text), md::float64);
///     decoder.quantile(parameters, 0.95);
Head from_onnx_layout(std::string_view layout);
}  // namespace heads

}  // namespace mixden
