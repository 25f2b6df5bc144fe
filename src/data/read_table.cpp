#include <algorithm>

#include "core/fail.hpp"
#include "data/sources.hpp"
#include "data/text_stream.hpp"

namespace mixden {

using namespace detail;

std::vector<std::size_t> detail::verbatim_columns(const Table& empty, const ReadOptions& options) {
  std::vector<std::size_t> indices;
  for (const std::string& name : options.verbatim) {
    const std::size_t index = &empty.column(name) - empty.columns().data();
    if (std::ranges::count(indices, index) == 0) indices.push_back(index);
  }
  return indices;
}

void validate(const ReadOptions& options) {
  require(options.decimal == 0 || options.decimal == '.' || options.decimal == ',', "decimal", options.decimal,
          "a point or a comma");
  require(options.separator != '"' && options.separator != '\r', "separator", options.separator, "another character");
  if (!options.encoding.empty()) check_encoding(options.encoding);
}

std::unique_ptr<TableSource> detail::open_remembering(const std::filesystem::path& path, ReadOptions options,
                                                      const Remembered& remembered) {
  validate(options);
  options.missing.insert(options.missing.end(), remembered.told.missing.begin(), remembered.told.missing.end());
  if (is_hdf5(path)) return open_hdf5(path, options, remembered);
  const bool is_text = !is_arrow_file(path);
  auto source = is_text ? open_text(path, options, remembered) : open_arrow_file(path, options, remembered);
  if (!options.dataset.empty()) {
    fail<DataError>("{} is {}, so it has no dataset; that is for HDF5", path.string(),
                    is_text ? "text" : "Parquet or Arrow");
  }
  return source;
}

std::unique_ptr<TableSource> open_table(const std::filesystem::path& path, const ReadOptions& options) {
  return open_remembering(path, options, {});
}

Table read_table(const std::filesystem::path& path, const ReadOptions& options) {
  return read_table(*open_table(path, options));
}

Table read_table(TableSource& source) {
  Table table = source.next().value_or(Table());
  while (std::optional<Table> block = source.next()) table.append(std::move(*block));
  return table;
}

}  // namespace mixden
