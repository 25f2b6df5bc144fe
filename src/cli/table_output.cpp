#include "cli/table_output.hpp"

#include <algorithm>
#include <array>

#include "cli/model_files.hpp"
#include "cli/output.hpp"
#include "cli/usage.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/names.hpp"

namespace mixden::cli {
namespace {

using Form = PredictionWriter::Form;

Form form_for(const std::filesystem::path& path, bool is_json) {
  // Text under such a name would only puzzle the program that opens it.
  constexpr std::array<std::string_view, 9> others{".arrow", ".arrows", ".feather", ".gz", ".h5",
                                                   ".hdf5",  ".pq",     ".xlsx",    ".zst"};
  const std::string ending = detail::name_key(path.extension().string());
  if (std::ranges::count(others, ending) > 0)
    throw UsageError(fmt::format("a table cannot be written as {}; end the name in .csv or .parquet", ending));
  const Form form = PredictionWriter::form_of(path);
  if (is_json && form == Form::parquet) throw UsageError("--json cannot go to a Parquet file; drop one of the two");
  return is_json ? Form::json_lines : form;
}

}  // namespace

TableOutput::TableOutput(const std::string& path, const std::vector<std::string>& inputs, bool is_json)
    : is_json_(is_json) {
  if (path.empty() || path == "-") return;
  check_output(path, inputs);
  if (holds_anything(path) && detail::read_all(path, 1).starts_with("\x89HDF"))
    detail::fail<FileError>("will not replace {}: it is a model, or another HDF5 file. Name another file", path);
  file_.emplace(path, form_for(path, is_json));
}

void TableOutput::write(const Predictions& block) {
  if (file_) {
    file_->write(block);
  } else if (is_json_) {
    write_json_lines(block, print);
  } else {
    print(to_csv(block, std::exchange(is_first_, false)));
  }
}

void TableOutput::finish() {
  if (file_) file_->finish();
}

}  // namespace mixden::cli
