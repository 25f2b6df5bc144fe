#pragma once

#include <cstdint>
#include <string>

#include "core/files.hpp"

// TensorBoard's files: checksummed records, each an Event in the wire format of protocol buffers.
namespace mixden::detail {

/// A new file, whose name sorts after the others in the folder, since they are read in that order.
/// It tells the reader to forget what it has from `first_step` on.
File open_event_file(const std::filesystem::path& folder, std::int64_t first_step);

void write_scalar(const File& file, std::int64_t step, const std::string& tag, double value);

}  // namespace mixden::detail
