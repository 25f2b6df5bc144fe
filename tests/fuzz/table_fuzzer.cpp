// Any bytes must read and encode, or give one of the library's errors. An input is one digit for each option, in
// the order of `Case`'s constructor, and then the file. The digit 0 leaves an option at its default.
#include <fmt/core.h>
#include <sys/mman.h>

#include <cmath>
#include <cstdlib>
#include <initializer_list>

#include "core/files.hpp"
#include "core/names.hpp"
#include "data/encoder.hpp"
#include "data/sources.hpp"
#include "mixden/error.hpp"

namespace {

using namespace mixden;

struct Case {
  explicit Case(std::string_view input) : text(input) {
    using Flag = std::optional<bool>;
    options.encoding = choose({"", "UTF-16", "WINDOWS-1252", "CP1255", "SHIFT_JIS"});
    options.separator = choose({'\0', ',', ';', '\t', ' ', '|'});
    options.decimal = choose({'\0', '.', ','});
    options.header = choose<Flag>({std::nullopt, true, false});
    options.skip = choose<std::optional<std::size_t>>({std::nullopt, 0U, 1U, 2U});
    options.day_first = choose<Flag>({std::nullopt, true, false});
    options.all_rows = choose({false, true});
    if (choose({false, true})) options.missing = {"-999", "1,5", "?"};
    if (choose({false, true})) options.verbatim = request.categorical = {"c"};
    if (choose({false, true})) request.not_missing = {"NA"};
  }

  template <class T>
  T choose(std::initializer_list<T> choices) {
    if (text.empty()) return *choices.begin();
    const auto digit = static_cast<unsigned char>(text[0] - '0');
    text.remove_prefix(1);
    return choices.begin()[digit % choices.size()];
  }

  std::string_view text;
  ReadOptions options;
  detail::Encoder::Request request;
};

void encode(const detail::Encoder& encoder, const Table& table) {
  detail::Tally tally;
  for (const double value : encoder.inputs(table, &tally).values()) {
    if (!std::isfinite(value)) std::abort();
  }
  encoder.outputs(table, &tally);
  encoder.notes(tally);
}

void check(const std::string& path, Case& given) {
  const std::unique_ptr<TableSource> source = open_table(path, given.options);
  const Table table = read_table(*source);
  source->notes();
  for (const Table::Column& column : table.columns()) {
    for (const std::string& text : column.texts) {
      if (!detail::is_utf8(text)) std::abort();
    }
  }
  given.request.targets = {table.names().back()};
  const auto encoder = detail::Encoder::learn(given.request, [&](const auto& visit) { visit(table); });
  encoder.describe();
  encoder.notes();
  try {
    if (detail::Encoder::from_json(encoder.to_json()).to_json() != encoder.to_json()) std::abort();
  } catch (const Error&) {
    std::abort();
  }
  encode(encoder, table);
  // As `predict` reads a file: without options, but with what the model remembers.
  encode(encoder, read_table(*detail::open_remembering(path, {}, {encoder.told, encoder.feature_names()})));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const detail::File file(memfd_create("table", 0), "table");
  Case given({reinterpret_cast<const char*>(data), size});
  file.write(given.text);
  try {
    check(fmt::format("/proc/self/fd/{}", file.descriptor()), given);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
