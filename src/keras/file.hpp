#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/fail.hpp"
#include "mixden/tensor.hpp"

namespace mixden::detail::keras {

struct Array {
  Shape shape;
  std::vector<double> values;

  bool operator==(const Array&) const = default;
};

inline Tensor tensor_of(const Array& array) { return Tensor::shared(array.shape, array.values); }

/// The release of Keras that wrote a file.
struct Version {
  int major_number = 2;
  int minor_number = 0;

  /// From a text such as "3.15.1".
  static Version of(const std::string& text);
  bool is_keras3() const { return major_number >= 3; }
  auto operator<=>(const Version&) const = default;
};

/// The weights of one innermost layer, in Keras's order.
struct Weights {
  /// The weights' path in the file: by the layers' names, or with `File::by_class` by class and counter.
  std::vector<std::string> path;
  /// The names of the enclosing layers and then the layer's own, as far as the file has them. A counter is no name.
  std::vector<std::string> names;
  /// Weights with the same `series` are listed in the order of the model's layers.
  std::string series;
  std::vector<Array> arrays;
};

struct File {
  /// The model as JSON. A file of weights has none.
  std::optional<std::string> config;
  Version version;
  bool by_class = false;
  std::vector<Weights> weights;
};

/// Reads the bytes of an HDF5 file in either of Keras's arrangements.
File read_hdf5(std::string& image);

/// Reads an `.h5` or `.keras` file, as its content shows. Failures are DataErrors, or FileErrors that name the file.
File read_file(const std::filesystem::path& path);

/// Such as `"dense" ([3, 8], [8])`.
std::string describe(const std::string& name, const std::vector<Shape>& shapes);
std::string describe(const Weights& weights);
std::vector<Shape> shapes_of(const Weights& weights);
/// For messages: the innermost name, or else the place in the file.
std::string name_of(const Weights& weights);

/// Runs `action`, and puts `label` before the message of whatever goes wrong.
template <class Action>
auto within(const std::string& label, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    fail<DataError>("{}: {}", label, error.what());
  }
}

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
