#include "data/byte_stream.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>

#include "core/fail.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view gzip_signature = "\x1F\x8B";
constexpr std::size_t piece_bytes = std::size_t{1} << 18U;
constexpr std::size_t zipped_piece_bytes = piece_bytes / 4;

[[noreturn]] void cannot_read(const std::string& name) {
  fail<FileError>("cannot read {}: {}", name, std::generic_category().message(errno));
}

}  // namespace

WatchedFile::WatchedFile(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? File(dup(STDIN_FILENO), name_) : File(path, O_RDONLY)),
      first_status_(status()) {}

struct stat WatchedFile::status() const {
  struct stat status{};
  if (fstat(file_.descriptor(), &status) != 0) cannot_read(name_);
  return status;
}

bool WatchedFile::read(std::string& bytes, std::size_t count) const {
  const std::size_t before = bytes.size();
  std::size_t end = before;
  bytes.resize(before + count);
  while (end < bytes.size()) {
    const ssize_t got = ::read(file_.descriptor(), bytes.data() + end, bytes.size() - end);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) cannot_read(name_);
    if (got > 0) end += got;
  }
  bytes.resize(end);
  return end > before;
}

void WatchedFile::expect_unchanged() const {
  const auto version = [](const struct stat& of) {
    return std::tuple(of.st_size, of.st_mtim.tv_sec, of.st_mtim.tv_nsec);
  };
  if (S_ISREG(first_status_.st_mode) && version(status()) != version(first_status_))
    fail<FileError>("{} changed while it was read; wait until it is written, or read a copy", name_);
}

ByteStream::ByteStream(const std::filesystem::path& path) : file_(path) {
  file_.read(input_, gzip_signature.size());
  if (input_ != gzip_signature) return;
  zip_ = std::shared_ptr<z_stream>(new z_stream{}, [](z_stream* zip) {
    inflateEnd(zip);
    delete zip;
  });
  // Adding 16 asks for gzip's header and checksum. zlib's gzread would ignore what follows a member.
  if (inflateInit2(zip_.get(), MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
}

bool ByteStream::read(std::string& bytes) {
  const std::size_t before = bytes.size();
  if (zip_) {
    while (bytes.size() - before < piece_bytes && unzip(bytes)) {
    }
  } else {
    bytes += std::exchange(input_, {});
    file_.read(bytes, piece_bytes);
  }
  file_.expect_unchanged();
  return bytes.size() > before;
}

/// Starts the next gzip member, or returns false at the end of the file. Zero bytes may pad a member, as on tapes.
bool ByteStream::start_member() {
  do {
    input_.erase(0, input_.find_first_not_of('\0'));
  } while (input_.size() < gzip_signature.size() && file_.read(input_, zipped_piece_bytes));
  if (input_.empty()) return false;
  if (!input_.starts_with(gzip_signature))
    fail<DataError>("{} is gzipped, but goes on with bytes that are not: it is damaged, or was added to", name());
  inflateReset(zip_.get());
  return true;
}

bool ByteStream::unzip(std::string& bytes) {
  if (!is_within_member_ && !start_member()) return false;
  if (input_.empty()) file_.read(input_, zipped_piece_bytes);
  constexpr std::size_t room = zipped_piece_bytes;
  bytes.resize(bytes.size() + room);
  zip_->next_in = reinterpret_cast<Bytef*>(input_.data());
  zip_->avail_in = input_.size();
  zip_->next_out = reinterpret_cast<Bytef*>(bytes.data() + bytes.size() - room);
  zip_->avail_out = room;
  const int status = inflate(zip_.get(), Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END)
    fail<DataError>("{} is gzipped, and {}", name(), status == Z_BUF_ERROR ? "cut short" : "damaged");
  input_.erase(0, input_.size() - zip_->avail_in);
  bytes.resize(bytes.size() - zip_->avail_out);
  is_within_member_ = status == Z_OK;
  return true;
}

}  // namespace mixden::detail
