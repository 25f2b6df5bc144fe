#pragma once

#include <filesystem>

#include "mixden/layout.hpp"
#include "mixden/model.hpp"

// Networks that Keras saved. No code in a file is ever run. docs/interop.md lists the layers and settings; any other is
// a FileError that names it. A damaged `.h5` file has no checksums to tell by, and can crash HDF5.
namespace mixden {

/// Reads a whole model, from Keras 2's `.h5` or Keras 3's `.keras`. Its layers and outputs keep their names.
Model import_keras(const std::filesystem::path& path);

/// The same, ending in a distribution. The head takes the network's outputs, joined in order if there are several, or
/// what went into a final distribution layer, which it replaces.
///
///     md::Model model = md::import_keras("mdn.keras", md::Layout::preset("keras-mdn", 5, 2));
Model import_keras(const std::filesystem::path& path, const Layout& layout);
Model import_keras(const std::filesystem::path& path, const Head& head);

/// Fills a model that the program built, from a file of weights or a whole model. A layer that you named as in Keras
/// takes that layer's weights. The others go by shape, and those of equal shape by order, where that is beyond doubt.
/// If anything is left over on either side, the FileError lists it and nothing has changed.
void restore_keras(const std::filesystem::path& path, Model& model);

}  // namespace mixden
