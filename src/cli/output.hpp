#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mixden::cli {

/// Writes to standard output. A failed write is a FileError, so that a full disk cannot pass for a short result.
void print(std::string_view text);

/// Writes a line to standard error.
void tell(const std::string& line);
void tell_notes(const std::vector<std::string>& notes);

}  // namespace mixden::cli
