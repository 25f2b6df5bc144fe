#include "data/text_stream.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/text.hpp"

namespace mixden::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
/// A piece may end with up to this many bytes of an unfinished character of UTF-8.
constexpr std::size_t longest_cut = 3;

void refuse_other_formats(std::string_view start, const std::string& name) {
  constexpr const char* json = "JSON; save it as CSV or Parquet";
  constexpr std::array formats{
      std::pair{"PK\3\4"sv, "a spreadsheet or a ZIP archive; save or extract it as CSV"},
      std::pair{"\xD0\xCF\x11\xE0"sv, "an Excel workbook; save it as CSV"},
      std::pair{"[{\""sv, json},
      std::pair{"[\n"sv, json},
      std::pair{"[\r\n"sv, json},
      std::pair{"{\""sv, json},
      std::pair{"PAR1\x15"sv, "a Parquet file, which cannot be gzipped or come through a pipe"},
      std::pair{"ARROW1\0\0"sv, "an Arrow file, which cannot be gzipped or come through a pipe"},
      std::pair{"\xFF\xFF\xFF\xFF"sv, "an Arrow stream, which cannot be gzipped or come through a pipe"},
      std::pair{"FEA1\0\0\0\0"sv, "in version 1 of Feather; save it in version 2, or as Parquet"},
      std::pair{"\x89HDF"sv, "an HDF5 file, which cannot be gzipped or come through a pipe"},
      std::pair{"\x28\xB5\x2F\xFD"sv, "compressed with zstd; pipe it through zstdcat"},
      std::pair{"\xFD\x37zXZ"sv, "compressed with xz; pipe it through xzcat"}};
  for (const auto& [signature, what] : formats) {
    if (start.starts_with(signature)) fail<DataError>("{} is {}", name, what);
  }
}

std::shared_ptr<void> open_converter(const std::string& encoding) {
  iconv_t handle = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(handle) == -1)
    fail<ArgumentError>("\"{}\" is not a known encoding; `iconv --list` names them", printable(encoding));
  return {handle, iconv_close};
}

/// Moves the whole characters of `input` to the end of `output`, and gives iconv's error or 0. Without input, it gives
/// out the letter that some converters hold back in case an accent follows.
int convert(iconv_t converter, std::string& input, std::string& output) {
  char* from = input.empty() ? nullptr : input.data();
  std::size_t left = input.size();
  int error = E2BIG;
  while (error == E2BIG) {
    std::size_t room = 2 * left + 16;
    output.resize(output.size() + room);
    char* to = output.data() + output.size() - room;
    error = iconv(converter, &from, &left, &to, &room) == SIZE_MAX ? errno : 0;
    output.resize(output.size() - room);
  }
  input.erase(0, input.size() - left);
  return error;
}

}  // namespace

void check_encoding(const std::string& encoding) { open_converter(encoding); }

std::size_t count_lines(std::string_view text) {
  return std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

TextStream::TextStream(const std::filesystem::path& path, std::string encoding, bool is_remembered)
    : bytes_(path), encoding_(std::move(encoding)), is_in_doubt_(is_remembered) {
  if (encoding_.empty() || name_key(encoding_) == "utf-8" || name_key(encoding_) == "utf8") {
    encoding_ = "UTF-8";
  } else {
    converter_ = open_converter(encoding_);
  }
  bytes_.read(pending_);
  refuse_other_formats(pending_, name());
}

void TextStream::refuse(std::string_view place, std::string_view cause) const {
  fail<DataError>(
      "{}{}: {}; name its encoding with --encoding, such as {}WINDOWS-1252 (Western Europe and the Americas), "
      "WINDOWS-1250 (Central Europe), WINDOWS-1251 (Cyrillic), SHIFT_JIS, GBK or UTF-16",
      name(), place, cause, converter_ ? "UTF-8, " : "");
}

// Most encodings make letters of any bytes, so they would garble a file of UTF-8 without an error.
void TextStream::expect_no_utf8(bool is_last) {
  const std::string_view whole(pending_.data(), utf8_length(pending_));
  if (whole.size() + (is_last ? 0 : longest_cut) < pending_.size() || whole.find('\0') != std::string_view::npos) {
    is_in_doubt_ = false;
    return;
  }
  std::string sample = "a,b\n";
  std::string converted;
  convert(open_converter(encoding_).get(), sample, converted);
  if (is_ascii(whole) && converted == "a,b\n") return;
  fail<DataError>("{} seems to be UTF-8, but the model's table was {}; say which with --encoding", name(),
                  printable(encoding_));
}

/// Moves the whole characters that are pending to `text`. False if bytes are left that cannot become one.
bool TextStream::decode(std::string& text, bool is_last) {
  if (converter_) return convert(converter_.get(), pending_, text) != EILSEQ && (!is_last || pending_.empty());
  const std::size_t length = utf8_length(pending_);
  text.append(pending_, 0, length);
  pending_.erase(0, length);
  return pending_.size() <= (is_last ? 0 : longest_cut);
}

bool TextStream::read(std::string& text, std::size_t first_line) {
  const bool is_last = !is_at_start_ && !bytes_.read(pending_);
  if (is_in_doubt_ && converter_ && !pending_.empty()) expect_no_utf8(is_last);
  const std::size_t before = text.size();
  if (!decode(text, is_last))
    refuse(fmt::format(", line {}", first_line + count_lines(text)), fmt::format("it is not {}", printable(encoding_)));
  if (std::exchange(is_at_start_, false)) {
    if (text.find('\0', before) != std::string::npos)
      refuse("", fmt::format("it holds zero bytes, so it is not text in {}", printable(encoding_)));
    if (text.compare(before, 3, byte_order_mark) == 0) text.erase(before, 3);
  }
  return !is_last || text.size() > before;
}

}  // namespace mixden::detail
