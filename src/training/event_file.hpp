#pragma once

#include <cstdint>
#include <string>

#include "core/files.hpp"

// TensorBoard's files: checksummed records, each an Event in the wire format of protocol buffers.
namespace mixden::detail {

/// Opens a new event file, named to sort after the others in the folder, since TensorBoard reads them in that order.
/// The file tells TensorBoard to forget earlier points from `first_step` on.
File open_event_file(const std::filesystem::path& folder, std::int64_t first_step);

void write_scalar(const File& file, std::int64_t step, const std::string& tag, double value);

}  // namespace mixden::detail
