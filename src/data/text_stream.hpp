#pragma once

#include <filesystem>
#include <memory>
#include <string>

struct gzFile_s;

namespace mixden::detail {

class Converter;

/// Throws ArgumentError if iconv does not know it.
void check_encoding(const std::string& encoding);

/// The text of a file, piece by piece: unzipped, as UTF-8, and without a byte-order mark. Text that began as UTF-8
/// is not checked further.
class TextStream {
 public:
  /// "-" is standard input. Throws DataError for a file that is not text.
  TextStream(const std::filesystem::path& path, std::string encoding);

  /// Adds the next piece to `text`. False at the end.
  bool read(std::string& text);
  /// The file, for messages.
  const std::string& name() const { return name_; }
  /// Whether the text so far was taken for Windows-1252.
  bool has_guessed() const { return has_guessed_; }

 private:
  bool read_bytes(std::string& bytes);
  void choose_encoding();

  std::string name_;
  /// Empty while all text has been ASCII.
  std::string encoding_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::shared_ptr<const Converter> converter_;
  /// Bytes that are read and not yet given.
  std::string pending_;
  bool is_at_start_ = true;
  bool has_guessed_ = false;
};

}  // namespace mixden::detail
