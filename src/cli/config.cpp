#include "cli/config.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "cli/command_options.hpp"
#include "cli/lists.hpp"
#include "cli/usage.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "core/text.hpp"

namespace mixden::cli {

using namespace detail;

namespace {

struct ConfigValues {
  /// As they would stand on the command line.
  std::vector<std::string> values;
  /// Whether the file gave a list, so that each value is one item even if it holds a comma.
  bool are_items = false;
};

std::map<std::string, ConfigValues> read_config(const std::string& path) {
  // A device or a table that is named by mistake may have no end.
  constexpr std::size_t most_bytes = std::size_t{1} << 24U;
  const std::string text = read_all(path, most_bytes + 1);
  if (text.size() > most_bytes)
    fail<DataError>("{} is longer than the limit of {} bytes for options", path, most_bytes);
  if (text.find('\0') != std::string::npos)
    fail<DataError>("{} holds zero bytes, so it is binary or UTF-16; save it as UTF-8 text", path);
  const Json json = parse_json(text, path);
  if (!json.is_object()) fail<DataError>("{} must hold a JSON object of options", path);
  std::map<std::string, ConfigValues> options;
  for (const auto& item : json.items()) {
    std::string name = item.key();
    std::ranges::replace(name, '_', '-');
    const auto [entry, is_new] = options.try_emplace(name);
    if (!is_new) fail<DataError>("{} gives \"{}\" twice", path, printable(name));
    entry->second.are_items = item.value().is_array();
    for (const Json& value : item.value().is_array() ? item.value() : Json::array({item.value()})) {
      if (value.is_structured() || value.is_null()) {
        fail<DataError>("{}: \"{}\" must be a number, text, true, false or a list of those", path,
                        printable(item.key()));
      }
      // This spells 2.0 as 2, which an option for whole numbers accepts.
      const std::string spelt = value.is_number_float() ? fmt::format("{}", value.get<double>()) : value.dump();
      entry->second.values.push_back(value.is_string() ? value.get<std::string>() : spelt);
    }
  }
  return options;
}

}  // namespace

void apply_config(CLI::App& command, const std::string& path) {
  std::set<const CLI::Option*> settled;
  for (const CLI::Option* option : command.parse_order()) {
    settled.insert(option);
    for (const CLI::Option* rival : option->get_excludes()) settled.insert(rival);
  }
  for (const auto& [name, given] : read_config(path)) {
    std::vector<std::string> values = given.values;
    CLI::Option* option =
        name == "config" || name == "help" ? nullptr : command.get_option_no_throw(fmt::format("--{}", name));
    if (!option)
      throw UsageError(fmt::format("{}: \"{}\" is not an option of mixden {}{}", path, printable(name),
                                   command.get_name(), suggestion(name, option_names(command))));
    if (settled.contains(option) || values.empty()) continue;
    const bool is_cut_later = option->get_expected_max() > 1 && option->get_delimiter() == '\0';
    if (given.are_items && is_cut_later) std::ranges::transform(values, values.begin(), as_one_item);
    try {
      for (const CLI::Option* rival : option->get_excludes()) {
        if (rival->count() > 0) throw CLI::ExcludesError(option->get_name(), rival->get_name());
      }
      option->add_result(values)->run_callback();
    } catch (const CLI::Error& error) {
      throw UsageError(fmt::format("{}: {}", path, error.what()));
    }
  }
}

}  // namespace mixden::cli
