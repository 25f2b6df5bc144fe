#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mixden/layout.hpp"
#include "mixden/model.hpp"

// Networks that Keras saved. No code in a file is ever run. docs/interop.md lists the layers and settings; any other is
// a FileError that names it. A damaged `.h5` file has no checksums to tell by, and can crash HDF5 or
// keep it in a loop.
namespace mixden {

/// The order in which the imported model takes its inputs, and gives or joins its outputs. Each is named by its key in
/// a dict, or else by its layer. Empty means Keras's own order, which a dict has only if it was written alphabetically.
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

/// The same, ending in a distribution. The head takes the network's outputs, joined in order if there are several, or
/// what went into a final distribution layer, which it replaces. A layout is checked against that layer's class and the
/// outputs' shapes; a head is taken on trust, and gets each output flattened.
///
///     md::Model model = md::import_keras("mdn.keras", md::Layout::preset("keras-mdn", 5, 2));
Model import_keras(const std::filesystem::path& path, const Layout& layout, const KerasOrder& order = {});
Model import_keras(const std::filesystem::path& path, const Head& head, const KerasOrder& order = {});

/// Fills a model that the program built, from a file of weights or a whole model. A layer that you named as in Keras
/// takes that layer's weights. The others go by shape, and those of equal shape by order, where that is beyond doubt.
/// If anything is left over on either side, the FileError lists it and nothing has changed.
void restore_keras(const std::filesystem::path& path, Model& model);

}  // namespace mixden
