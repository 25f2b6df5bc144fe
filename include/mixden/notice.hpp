#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace mixden {

/// A line that the library has for the user while it works. It serves wherever a string does.
struct Notice {
  enum class Kind {
    /// How far a task has come. The next notice supersedes it, and at most ten come in a second.
    progress,
    /// What is being done, or was.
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

/// The text alone.
std::ostream& operator<<(std::ostream& out, const Notice& notice);

/// Takes the notices of one call, one at a time, on the thread that made the call.
using Notify = std::function<void(const Notice&)>;

/// Writes to standard error, which the library does in no other way. Progress redraws one line of a terminal, and
/// elsewhere adds a line every few seconds.
void print_notice(const Notice& notice);

}  // namespace mixden
