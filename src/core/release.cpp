#include "core/release.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace mixden::detail {

std::string_view release_name() { return "mixden " MIXDEN_VERSION; }

std::string note_on_writer(std::string_view writer) {
  if (writer.empty() || writer == release_name()) return "";
  return fmt::format(" (the file was written by {}, and this is {})", printable(writer), release_name());
}

}  // namespace mixden::detail
