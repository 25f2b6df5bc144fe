#include "data/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/fail.hpp"

namespace mixden::detail {

ScratchFile::ScratchFile() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen && *chosen != '\0' ? chosen : "/tmp";
  const std::string shown = fmt::format("a temporary file in {} (TMPDIR names another folder)", folder);
  std::string name = folder + "/mixden-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) fail<FileError>("cannot write {}: {}", shown, std::generic_category().message(errno));
  unlink(name.c_str());
  file_ = File(descriptor, shown);
}

void ScratchFile::append(std::string_view bytes) {
  file_.write(bytes);
  size_ += bytes.size();
}

void ScratchFile::read(std::size_t offset, std::size_t bytes, void* to) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count =
        pread(file_.descriptor(), static_cast<char*>(to) + done, bytes - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0)
      fail<FileError>("cannot read a temporary file: {}", std::generic_category().message(count < 0 ? errno : EIO));
    done += count;
  }
}

}  // namespace mixden::detail
