#pragma once

#include "keras/ending.hpp"
#include "keras/file.hpp"
#include "mixden/keras.hpp"

namespace mixden::detail::keras {

/// `import_keras` for a file that has been read. It may throw any Error, which `with_file` turns into a FileError.
Model build_model(const File& file, const Ending& ending, const KerasOrder& order);

}  // namespace mixden::detail::keras
