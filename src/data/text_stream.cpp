#include "data/text_stream.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "data/limits.hpp"
#include "data/names.hpp"

namespace mixden::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::size_t piece_bytes = std::size_t{1} << 18U;

void refuse_other_formats(std::string_view start, const std::string& name) {
  constexpr std::array formats{std::pair{"PK\3\4"sv, "a spreadsheet or a ZIP archive; save or extract it as CSV"},
                               std::pair{"\xD0\xCF\x11\xE0"sv, "an Excel workbook; save it as CSV"},
                               std::pair{"PAR1\x15"sv, "a Parquet file; save it as CSV or HDF5"},
                               std::pair{"\x89HDF"sv, "an HDF5 file, which cannot be gzipped or come through a pipe"},
                               std::pair{"\x28\xB5\x2F\xFD"sv, "compressed with zstd; pipe it through zstdcat"},
                               std::pair{"\xFD\x37zXZ"sv, "compressed with xz; pipe it through xzcat"}};
  for (const auto& [signature, what] : formats) {
    if (start.starts_with(signature)) fail<DataError>("{} is {}", name, what);
  }
}

/// By the byte-order mark, or else by the zero bytes of two plain characters. Empty for UTF-8 and its like.
std::string wide_encoding(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (start.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (start.size() < 4) return "";
  if (start[0] != 0 && start[1] == 0 && start[2] != 0 && start[3] == 0) return "UTF-16LE";
  return start[0] == 0 && start[1] != 0 && start[2] == 0 && start[3] != 0 ? "UTF-16BE" : "";
}

}  // namespace

/// Turns text in another encoding into UTF-8.
class Converter {
 public:
  /// Throws ArgumentError if iconv does not know the encoding.
  explicit Converter(const std::string& encoding);

  /// Moves the whole characters of `input` to the end of `output`. False at bytes that are no character.
  bool convert(std::string& input, std::string& output) const;

 private:
  std::shared_ptr<void> handle_;
};

Converter::Converter(const std::string& encoding) {
  iconv_t handle = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(handle) == -1)
    fail<ArgumentError>("\"{}\" is not a known encoding; `iconv --list` names them", printable(encoding));
  handle_.reset(handle, iconv_close);
}

bool Converter::convert(std::string& input, std::string& output) const {
  char* from = input.data();
  std::size_t left = input.size();
  int error = E2BIG;
  while (error == E2BIG) {
    std::size_t room = 2 * left + 16;
    output.resize(output.size() + room);
    char* to = output.data() + output.size() - room;
    error = iconv(handle_.get(), &from, &left, &to, &room) == SIZE_MAX ? errno : 0;
    output.resize(output.size() - room);
  }
  input.erase(0, input.size() - left);
  return error != EILSEQ;
}

void check_encoding(const std::string& encoding) { const Converter converter(encoding); }

TextStream::TextStream(const std::filesystem::path& path, std::string encoding)
    : name_(path == "-" ? "standard input" : path.string()), encoding_(std::move(encoding)), file_(nullptr, gzclose) {
  // zlib passes on what is not gzipped as it is.
  file_.reset(gzdopen(path == "-" ? dup(STDIN_FILENO) : dup(File(path, O_RDONLY).descriptor()), "rb"));
  if (!file_) fail<FileError>("cannot read {}: {}", name_, std::generic_category().message(errno));
  gzbuffer(file_.get(), piece_bytes / 4);
  read_bytes(pending_);
  refuse_other_formats(pending_, name_);
  if (encoding_.empty()) encoding_ = wide_encoding(pending_);
  if (!encoding_.empty()) converter_ = std::make_shared<Converter>(encoding_);
  if (!converter_ && pending_.find('\0') != std::string::npos)
    fail<DataError>("{} holds zero bytes, so it is not text; save it as CSV", name_);
}

bool TextStream::read_bytes(std::string& bytes) {
  const std::size_t before = bytes.size();
  bytes.resize(before + piece_bytes);
  const int count = gzread(file_.get(), bytes.data() + before, piece_bytes);
  const int reason = errno;
  // A stream that is cut short shows only here.
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) fail<FileError>("cannot read {}: {}", name_, std::generic_category().message(reason));
  if (error != Z_OK) fail<DataError>("{} is gzipped, and {}", name_, error == Z_BUF_ERROR ? "cut short" : "damaged");
  bytes.resize(before + count);
  return count > 0;
}

// Only a byte beyond ASCII tells Windows-1252 from UTF-8, and the first may come at any line.
void TextStream::choose_encoding() {
  if (!encoding_.empty() || is_ascii(pending_)) return;
  // The piece must not end within a character.
  while (!is_ascii({&pending_.back(), 1}) && pending_.size() < max_record_bytes && read_bytes(pending_)) {
  }
  has_guessed_ = !(is_at_start_ && pending_.starts_with(byte_order_mark)) && !is_utf8(pending_);
  encoding_ = has_guessed_ ? "WINDOWS-1252" : "UTF-8";
  if (has_guessed_) converter_ = std::make_shared<Converter>(encoding_);
}

bool TextStream::read(std::string& text) {
  if (!is_at_start_ && !read_bytes(pending_)) {
    if (!pending_.empty()) fail<DataError>("{} ends in the middle of a {} character", name_, encoding_);
    return false;
  }
  choose_encoding();
  const std::size_t before = text.size();
  if (!converter_) {
    text += pending_;
    pending_.clear();
  } else if (!converter_->convert(pending_, text)) {
    fail<DataError>("{} is not valid {}{}; name its encoding with --encoding", name_, has_guessed_ ? "UTF-8 or " : "",
                    encoding_);
  }
  if (std::exchange(is_at_start_, false) && text.compare(before, 3, byte_order_mark) == 0) text.erase(before, 3);
  return true;
}

}  // namespace mixden::detail
