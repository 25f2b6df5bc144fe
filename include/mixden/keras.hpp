#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mixden/layout.hpp"
#include "mixden/model.hpp"

// Imports networks that Keras saved, without running any code from the file. docs/interop.md lists the supported layers
// and settings; any other is a FileError that names it. An `.h5` file has no checksums, so a damaged one can crash the
// HDF5 library or keep it in a loop.
namespace mixden {

/// The order in which the imported model takes its inputs, and gives or joins its outputs. An input or output is named
/// by its key in a dict, or else by its layer. An empty list means Keras's own order; for a dict that was not written
/// alphabetically, that is ambiguous and the import is refused.
///
///     md::import_keras("mdn.keras", layout, {.inputs = {"wind", "temp"}, .outputs = {"mu", "sigma", "pi"}});
struct KerasOrder {
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  /// The columns that will feed the model. If `inputs` is empty and these are exactly the names of the inputs, they
  /// give the inputs' order. Otherwise they have no effect.
  std::vector<std::string> features{};
};

/// Reads a whole model, from an `.h5` or `.keras` file of Keras 2 or 3. Its layers and outputs keep their names.
Model import_keras(const std::filesystem::path& path, const KerasOrder& order = {});

/// Reads a whole model and makes it end in a distribution. The layout or head takes the network's outputs, joined in
/// order. If the network ends in a distribution layer, the layout or head replaces that layer. A layout is checked
/// against that layer's class and the outputs' shapes; of a head only the width is checked, and it gets each output
/// flattened.
///
///     md::Model model = md::import_keras("mdn.keras", md::Layout::preset("keras-mdn", 5, 2));
Model import_keras(const std::filesystem::path& path, const Layout& layout, const KerasOrder& order = {});
Model import_keras(const std::filesystem::path& path, const Head& head, const KerasOrder& order = {});

/// Fills a model that the program built with the weights from a Keras file, of weights alone or of a whole model. A
/// layer that has the name of a Keras layer takes that layer's weights. The others are matched by shape, and layers of
/// equal shape by order if one feeds the next. If a layer or a weight is left over, the FileError lists it and the
/// model is unchanged.
void restore_keras(const std::filesystem::path& path, Model& model);

}  // namespace mixden
