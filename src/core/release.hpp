#pragma once

#include <string>
#include <string_view>

namespace mixden::detail {

/// This release as files name it: "mixden" and its version.
std::string_view release_name();

/// The end of a message about a file that cannot be read. It is empty if this release wrote the file.
std::string note_on_writer(std::string_view writer);

}  // namespace mixden::detail
