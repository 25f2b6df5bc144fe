// Any bytes must read and encode, or give one of the library's errors.
#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdlib>

#include "core/files.hpp"
#include "core/names.hpp"
#include "data/encoder.hpp"
#include "mixden/error.hpp"

namespace {

using namespace mixden;

void check(const Table& table) {
  for (const Table::Column& column : table.columns()) {
    for (const std::string& text : column.texts) {
      if (!detail::is_utf8(text)) std::abort();
    }
  }
  const auto encoder = detail::Encoder::learn({{table.names().back()}}, [&](const auto& visit) { visit(table); });
  detail::Tally tally;
  for (const double value : encoder.inputs(table, &tally).values()) {
    if (!std::isfinite(value)) std::abort();
  }
  encoder.outputs(table, &tally);
  encoder.describe();
  encoder.notes();
  try {
    if (detail::Encoder::from_json(encoder.to_json()).to_json() != encoder.to_json()) std::abort();
  } catch (const Error&) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const detail::File file(memfd_create("table", 0), "table");
  file.write({reinterpret_cast<const char*>(data), size});
  ReadOptions options;
  if (size % 5 == 0) options.decimal = size % 2 == 0 ? '.' : ',';
  if (size % 7 == 0) options.skip = size % 3;
  if (size % 11 == 0) options.header = size % 2 == 0;
  if (size % 13 == 0) options.encoding = size % 2 == 0 ? "UTF-16" : "CP1255";
  try {
    check(read_table(fmt::format("/proc/self/fd/{}", file.descriptor()), options));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
