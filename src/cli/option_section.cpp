#include "cli/option_section.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "core/numbers.hpp"
#include "core/text.hpp"

namespace mixden::cli {

CLI::Validator whole_number(std::uint64_t least, std::uint64_t most) {
  const auto check = [=](std::string& text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
      return fmt::format("\"{}\" is not a whole number from {} to {}", detail::printable(text), least, most);
    }
    text = std::to_string(value);
    return std::string();
  };
  return {check, ""};
}

std::string not_empty(const std::string& text) { return text.empty() ? "it needs a number" : ""; }

std::string positive(const std::string& text) {
  const double value = detail::parse_number(text, '.').value_or(0);
  const bool is_positive = value > 0 && std::isfinite(value);
  return is_positive ? "" : fmt::format("\"{}\" is not a positive number", detail::printable(text));
}

CLI::Validator or_auto(const CLI::Validator& number) {
  return {[number](std::string& text) { return text == "auto" ? text = "0", std::string() : number(text); }, ""};
}

void Section::mark(const std::string& name, const std::string& form, char& mark,
                   const std::map<std::string, char>& words, const std::string& help) const {
  const auto set = [=, &mark](const std::string& text) {
    if (text.size() != 1 && !words.contains(text))
      throw CLI::ValidationError(name, fmt::format("\"{}\" is not {}", detail::printable(text), form));
    mark = text.size() == 1 ? text[0] : words.at(text);
  };
  command_.add_option_function<std::string>(name, set, help)->option_text(form)->group(title_);
}

}  // namespace mixden::cli
