#include "cli/config.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace mixden::cli {

using namespace detail;

std::map<std::string, std::vector<std::string>> read_config(const std::string& path) {
  const std::string text = read_all(path);
  if (text.find('\0') != std::string::npos)
    fail<DataError>("{} holds zero bytes, so it is binary or UTF-16; save it as UTF-8 text", path);
  const Json json = parse_json(text, path);
  if (!json.is_object()) fail<DataError>("{} must hold a JSON object of options", path);
  std::map<std::string, std::vector<std::string>> options;
  for (const auto& item : json.items()) {
    std::string name = item.key();
    std::ranges::replace(name, '_', '-');
    const auto [entry, is_new] = options.try_emplace(name);
    if (!is_new) fail<DataError>("{} gives \"{}\" twice", path, printable(name));
    for (const Json& value : item.value().is_array() ? item.value() : Json::array({item.value()})) {
      if (value.is_structured() || value.is_null()) {
        fail<DataError>("{}: \"{}\" must be a number, text, true, false or a list of those", path,
                        printable(item.key()));
      }
      // This spells 2.0 as 2, which an option for whole numbers accepts.
      const std::string spelt = value.is_number_float() ? fmt::format("{}", value.get<double>()) : value.dump();
      entry->second.push_back(value.is_string() ? value.get<std::string>() : spelt);
    }
  }
  return options;
}

}  // namespace mixden::cli
