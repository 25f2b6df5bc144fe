#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/names.hpp"
#include "data/arrow_process.hpp"
#include "mixden/predictions.hpp"

namespace mixden {

using namespace detail;

namespace {

using Cells = Message::Cells;
using Column = Predictions::Column;

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

void put_texts(Message& message, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) message.put_bytes(text);
}

Message message_of(const Predictions& block) {
  static_assert(sizeof(Interval) == 2 * sizeof(double));
  Message message(Message::Kind::predictions);
  message.put_number(static_cast<std::int64_t>(block.rows));
  message.put_number(std::ssize(block.columns));
  for (const Column& column : block.columns) {
    message.put_bytes(column.name);
    message.put_bytes(column.arrow_format);
    const Cells cells = !column.numbers.empty()   ? Cells::numbers
                        : !column.texts.empty()   ? Cells::texts
                        : !column.regions.empty() ? Cells::regions
                        : !column.sets.empty()    ? Cells::sets
                                                  : Cells::none;
    message.put_number(static_cast<std::int64_t>(cells));
    if (cells == Cells::numbers) message.put_bytes(bytes_of(column.numbers));
    put_texts(message, column.texts);
    for (const std::vector<Interval>& region : column.regions) message.put_bytes(bytes_of(region));
    for (const std::vector<std::string>& set : column.sets) {
      message.put_number(std::ssize(set));
      put_texts(message, set);
    }
  }
  return message;
}

std::vector<std::string> checked_names(const Predictions& block) {
  std::vector<std::string> names;
  for (const Column& column : block.columns) {
    const std::array sizes{column.numbers.size(), column.texts.size(), column.regions.size(), column.sets.size()};
    if (std::ranges::max(sizes) != block.rows || std::ranges::count(sizes, 0) < 3)
      fail<ShapeError>("the column \"{}\" must have one list of {} rows", printable(column.name), block.rows);
    names.push_back(column.name);
  }
  return names;
}

std::unique_ptr<PredictionFile> taken(std::unique_ptr<PredictionFile>& file) {
  if (!file) fail<ArgumentError>("the writer has finished, or failed before");
  return std::move(file);
}

}  // namespace

class detail::PredictionFile {
 public:
  using Form = PredictionWriter::Form;

  PredictionFile(std::filesystem::path path, Form form) : path_(std::move(path)), form_(form), replacement_(path_) {
    if (form == Form::parquet)
      process_.emplace("write-parquet", replacement_.file().descriptor(), "writing " + path_.string());
  }

  void write(const Predictions& block) {
    std::vector<std::string> names = checked_names(block);
    if (names_ && names != *names_)
      fail<ArgumentError>("a block has the columns {}, but the first had {}", list_names(names), list_names(*names_));
    const auto write_text = [&](std::string_view text) { replacement_.file().write(text); };
    if (form_ == Form::csv) write_text(to_csv(block, !names_));
    if (form_ == Form::json_lines) write_json_lines(block, write_text);
    if (form_ == Form::parquet) through_arrow([&] { process_->send(message_of(block)); });
    names_ = std::move(names);
  }

  void finish() {
    if (form_ == Form::parquet) {
      through_arrow([&] {
        process_->send(Message(Message::Kind::end));
        process_->receive();
      });
    }
    replacement_.finish();
  }

 private:
  template <class Action>
  void through_arrow(Action action) {
    try {
      action();
    } catch (const DataError& error) {
      fail<FileError>("cannot write {}: {}", path_.string(), error.what());
    }
  }

  std::filesystem::path path_;
  Form form_;
  Replacement replacement_;
  std::optional<ArrowProcess> process_;
  /// The names of the first block's columns.
  std::optional<std::vector<std::string>> names_;
};

PredictionWriter::Form PredictionWriter::form_of(const std::filesystem::path& path) {
  return name_key(path.extension().string()) == ".parquet" ? Form::parquet : Form::csv;
}

PredictionWriter::PredictionWriter(const std::filesystem::path& path, std::optional<Form> form)
    : file_(std::make_unique<PredictionFile>(path, form.value_or(form_of(path)))) {}

PredictionWriter::~PredictionWriter() = default;

void PredictionWriter::write(const Predictions& block) {
  // `file_` stays empty if the write throws, so that a file that lacks rows can never be finished.
  std::unique_ptr<PredictionFile> file = taken(file_);
  file->write(block);
  file_ = std::move(file);
}

void PredictionWriter::finish() { taken(file_)->finish(); }

}  // namespace mixden
