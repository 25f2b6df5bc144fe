#pragma once

#include "data/byte_stream.hpp"

namespace mixden::detail {

/// Throws ArgumentError if iconv does not know the encoding.
void check_encoding(const std::string& encoding);

/// The number of line ends of any kind.
std::size_t count_lines(std::string_view text);

/// The text of a file, piece by piece: unzipped, as UTF-8, and without a byte-order mark.
class TextStream {
 public:
  /// "-" is standard input, and an empty encoding means UTF-8. `is_remembered` tells that the encoding comes from a
  /// model's fit, not from the user. Throws DataError for a file that is not text.
  TextStream(const std::filesystem::path& path, std::string encoding, bool is_remembered);

  /// Adds the next piece to `text`, which begins at the given line. False at the end. Throws DataError for bytes that
  /// are not in the encoding.
  bool read(std::string& text, std::size_t first_line);
  /// The file's name for messages.
  const std::string& name() const { return bytes_.name(); }

 private:
  bool decode(std::string& text, bool is_last);
  void expect_no_utf8(bool is_last);
  [[noreturn]] void refuse(std::string_view place, std::string_view cause) const;

  ByteStream bytes_;
  std::string encoding_;
  /// iconv's handle; null for UTF-8.
  std::shared_ptr<void> converter_;
  /// Bytes that are read and not yet given.
  std::string pending_;
  bool is_at_start_ = true;
  /// Whether the encoding is only remembered, and every byte so far could be UTF-8 as well.
  bool is_in_doubt_;
};

}  // namespace mixden::detail
