#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace mixden {

/// A line of text for the user, sent while the library works. It converts to a string.
struct Notice {
  enum class Kind {
    /// How far a task has come. The next notice supersedes it, and at most ten come in a second.
    progress,
    /// Names a task that begins or has ended.
    info,
    /// What was left out, guessed or filled in.
    note,
    /// A reason to doubt the result.
    warning
  };

  Kind kind = Kind::info;
  std::string text{};

  operator const std::string&() const { return text; }
  operator std::string_view() const { return text; }
};

/// Writes the text, without a label for its kind.
std::ostream& operator<<(std::ostream& out, const Notice& notice);

/// Receives the notices of one call into the library, one at a time, on the thread that made the call.
using Notify = std::function<void(const Notice&)>;

/// Writes a notice to standard error; nothing else in the library writes there. On a terminal, progress redraws one
/// line. Elsewhere it adds a line every few seconds.
void print_notice(const Notice& notice);

}  // namespace mixden
