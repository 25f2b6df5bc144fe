#pragma once

#include "keras/ending.hpp"
#include "keras/file.hpp"
#include "mixden/keras.hpp"

namespace mixden::detail::keras {

/// `import_keras` for a file that has been read. Its failures are any Error.
Model build_model(const File& file, const Ending& ending, const KerasOrder& order);

}  // namespace mixden::detail::keras
