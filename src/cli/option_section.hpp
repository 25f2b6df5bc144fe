#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

// The kinds of option that the tool has, and the checks of their values.
namespace mixden::cli {

/// Accepts only decimal digits: CLI11 alone would read 010 as 8, and wrap −1 round in an unsigned type.
CLI::Validator whole_number(std::uint64_t least, std::uint64_t most = std::numeric_limits<int>::max());
/// Also accepts "auto", which the library's options spell as 0.
CLI::Validator or_auto(const CLI::Validator& number);

// As CLI11 asks of a check, these give the complaint, or an empty text.

/// CLI11 would read an empty text as the number 0.
std::string not_empty(const std::string& text);
/// CLI11's own check names the largest double, in full, as the end of the range.
std::string positive(const std::string& text);

/// Adds options to one section of a command's help. `form` stands for the value there.
class Section {
 public:
  explicit Section(CLI::App& command, std::string title = "Options") : command_(command), title_(std::move(title)) {}

  template <class T>
  CLI::Option* value(const std::string& name, const std::string& form, T& value, const std::string& help) const {
    return command_.add_option(name, value, help)->option_text(form)->group(title_);
  }

  /// A list of numbers with commas between them.
  template <class T>
  CLI::Option* list(const std::string& name, const std::string& form, T& values, const std::string& help) const {
    return value(name, form, values, help)->delimiter(',')->allow_extra_args(false)->check(not_empty);
  }

  /// A list whose items may hold commas, so `cut_lists` cuts it later, when the table is known.
  CLI::Option* texts(const std::string& name, const std::string& form, std::vector<std::string>& values,
                     const std::string& help) const {
    return value(name, form, values, help)->allow_extra_args(false);
  }

  /// One character, or one of the `words` that stand for a character.
  void mark(const std::string& name, const std::string& form, char& mark, const std::map<std::string, char>& words,
            const std::string& help) const;

  void flag(const std::string& name, bool& value, const std::string& help) const {
    command_.add_flag(name, value, help)->group(title_);
  }

  /// One of two opposite flags, which sets `choice` to `meaning`. A configuration file may also give it as false.
  CLI::Option* choice(const std::string& name, std::optional<bool>& choice, bool meaning,
                      const std::string& help) const {
    const auto set = [&choice, meaning](std::int64_t count) { choice = (count > 0) == meaning; };
    return command_.add_flag_function(name, set, help)->option_text(" ")->group(title_);
  }

 private:
  CLI::App& command_;
  std::string title_;
};

}  // namespace mixden::cli
