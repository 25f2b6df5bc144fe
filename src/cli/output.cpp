#include "cli/output.hpp"

#include <unistd.h>

#include "core/files.hpp"
#include "mixden/notice.hpp"

namespace mixden::cli {

void print(std::string_view text) { detail::File(dup(STDOUT_FILENO), "standard output").write(text); }

void tell(const std::string& line) { print_notice({Notice::Kind::info, line}); }

void tell_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) print_notice({Notice::Kind::note, note});
}

}  // namespace mixden::cli
