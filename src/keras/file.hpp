#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/fail.hpp"
#include "mixden/shape.hpp"

namespace mixden::detail::keras {

struct Array {
  Shape shape;
  std::vector<double> values;
};

/// The weights of one innermost layer, in Keras's order.
struct Weights {
  /// Where they lie in the file: by the layers' names, or with `File::by_class` by class and counter.
  std::vector<std::string> path;
  /// Those of the layer and of what it lies within, as far as the file has them.
  std::vector<std::string> names;
  /// Weights of one series are listed in the order of the model's layers.
  std::string series;
  std::vector<Array> arrays;
};

struct File {
  /// The model as JSON. A file of weights has none.
  std::optional<std::string> config;
  bool is_keras3 = false;
  bool by_class = false;
  std::vector<Weights> weights;
};

/// Reads the bytes of an HDF5 file in either of Keras's arrangements.
File read_hdf5(std::string& image);

/// The format is told by the content. Failures are DataErrors, or FileErrors that name the file.
File read_file(const std::filesystem::path& path);

/// Such as `"dense" ([3, 8], [8])`.
std::string describe(const std::string& name, const std::vector<Shape>& shapes);
std::vector<Shape> shapes_of(const Weights& weights);

/// Runs `action` on the file, and makes whatever goes wrong a FileError.
template <class Action>
auto with_file(const std::filesystem::path& path, Action action) {
  try {
    return action(read_file(path));
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    fail<FileError>("cannot import {}: {}", path.string(), error.what());
  }
}

}  // namespace mixden::detail::keras
