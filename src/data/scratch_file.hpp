#pragma once

#include <cstddef>
#include <string_view>

#include "core/files.hpp"

namespace mixden::detail {

/// A file without a name in the folder for temporary files, which therefore vanishes however the process ends.
class ScratchFile {
 public:
  ScratchFile();

  std::size_t size() const { return size_; }
  void append(std::string_view bytes);
  void read(std::size_t offset, std::size_t bytes, void* to) const;

 private:
  File file_;
  std::size_t size_ = 0;
};

}  // namespace mixden::detail
