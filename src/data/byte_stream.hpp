#pragma once

#include <sys/stat.h>

#include <memory>
#include <string>

#include "core/files.hpp"

struct z_stream_s;

namespace mixden::detail {

/// A file that is open for reading, and can tell whether something has written to it since.
class WatchedFile {
 public:
  /// "-" is standard input.
  explicit WatchedFile(const std::filesystem::path& path);

  /// The file's name for messages.
  const std::string& name() const { return name_; }
  int descriptor() const { return file_.descriptor(); }
  /// Appends `count` bytes, or fewer at the end of the file. False if none were left.
  bool read(std::string& bytes, std::size_t count) const;
  /// Throws FileError if the rows that were read may come from two versions of the file.
  void expect_unchanged() const;

 private:
  struct stat status() const;

  std::string name_;
  File file_;
  struct stat first_status_;
};

/// The bytes of a file, piece by piece, and unzipped if it is gzipped.
class ByteStream {
 public:
  explicit ByteStream(const std::filesystem::path& path);

  const std::string& name() const { return file_.name(); }
  /// Adds the next piece. False at the end. Throws DataError unless every byte of a gzipped file is in a sound member.
  bool read(std::string& bytes);

 private:
  bool unzip(std::string& bytes);
  bool start_member();

  WatchedFile file_;
  /// Bytes of the file that are read and not yet used.
  std::string input_;
  /// Null if the file is not gzipped.
  std::shared_ptr<z_stream_s> zip_;
  bool is_within_member_ = false;
};

}  // namespace mixden::detail
