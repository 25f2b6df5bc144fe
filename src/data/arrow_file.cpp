#include <array>
#include <list>

#include "core/fail.hpp"
#include "data/arrow_process.hpp"
#include "data/arrow_source.hpp"
#include "data/byte_stream.hpp"
#include "data/sources.hpp"

namespace mixden::detail {
namespace {

using namespace std::string_view_literals;

/// The task of mixden-arrow that reads this file, by the file's first bytes; empty if it is neither Parquet nor Arrow.
std::string_view task_for(const std::filesystem::path& path) {
  // Looking into a pipe would use up its start.
  std::error_code error;
  if (path == "-" || !std::filesystem::is_regular_file(path, error)) return "";
  // PAR1 could be the name of a text's first column, but not with the byte that starts Parquet's headers.
  constexpr std::array tasks{std::pair{"PAR1\x15"sv, "read-parquet"sv}, std::pair{"ARROW1\0\0"sv, "read-file"sv},
                             std::pair{"\xFF\xFF\xFF\xFF"sv, "read-stream"sv}};
  const std::string start = read_all(path, 1);
  for (const auto& [signature, task] : tasks) {
    if (start.starts_with(signature)) return task;
  }
  return "";
}

/// An ArrowSchema or ArrowArray from a message, with the memory that it points to.
template <class Struct>
class Unpacked {
 public:
  explicit Unpacked(Message& message) {
    take_own(message, value);
    value.n_children = message.take_number();
    for (std::int64_t k = 0; k < value.n_children; ++k) children_.push_back(&parts_.emplace_back(message).value);
    value.children = children_.data();
    if (message.take_number() > 0) value.dictionary = &parts_.emplace_back(message).value;
  }
  Unpacked(const Unpacked&) = delete;
  Unpacked& operator=(const Unpacked&) = delete;

  Struct value{};

 private:
  void take_own(Message& message, ArrowSchema& schema) {
    for (std::string& text : texts_) text = message.take_bytes();
    schema.format = texts_[0].c_str();
    schema.name = texts_[1].c_str();
    schema.metadata = texts_[2].empty() ? nullptr : texts_[2].data();
  }

  /// The array points into the message, which must outlive it.
  void take_own(Message& message, ArrowArray& array) {
    for (std::int64_t* number : {&array.length, &array.null_count, &array.offset, &array.n_buffers})
      *number = message.take_number();
    for (std::int64_t k = 0; k < array.n_buffers; ++k) {
      const std::string_view bytes = message.take_bytes();
      buffers_.push_back(bytes.empty() ? nullptr : bytes.data());
    }
    array.buffers = buffers_.data();
  }

  std::array<std::string, 3> texts_;
  std::vector<const void*> buffers_;
  std::vector<Struct*> children_;
  std::list<Unpacked> parts_;
};

class FileBatches final : public ArrowBatches {
 public:
  explicit FileBatches(const std::filesystem::path& path)
      : file_(path), process_(std::string(task_for(path)), file_.descriptor(), "reading " + file_.name()) {}

  const ArrowSchema& schema() override {
    Message message = receive();
    if (const std::int64_t rows = message.take_number(); rows >= 0) rows_ = rows;
    return schema_.emplace(message).value;
  }

  const ArrowArray* next() override {
    message_.reset();
    message_ = receive();
    return message_->kind() == Message::Kind::end ? nullptr : &batch_.emplace(*message_).value;
  }

  std::optional<std::size_t> rows() const override { return rows_; }

 private:
  /// Checks for a change of the file first, since a file that is being rewritten would otherwise be called damaged.
  Message receive() {
    try {
      Message message = process_.receive();
      file_.expect_unchanged();
      return message;
    } catch (const DataError&) {
      file_.expect_unchanged();
      throw;
    }
  }

  WatchedFile file_;
  ArrowProcess process_;
  std::optional<std::size_t> rows_;
  std::optional<Unpacked<ArrowSchema>> schema_;
  std::optional<Message> message_;
  std::optional<Unpacked<ArrowArray>> batch_;
};

}  // namespace

bool is_arrow_file(const std::filesystem::path& path) { return !task_for(path).empty(); }

std::unique_ptr<TableSource> open_arrow_file(const std::filesystem::path& path, ReadOptions options,
                                             const Remembered& remembered) {
  // A decimal mark that was told for a text file, which has a separator, says nothing about the strings in this file.
  if (options.decimal == 0 && remembered.told.separator == 0) options.decimal = remembered.told.decimal;
  return open_batches(std::make_unique<FileBatches>(path), options, path.string());
}

}  // namespace mixden::detail
