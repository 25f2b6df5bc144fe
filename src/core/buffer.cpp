#include "core/buffer.hpp"

#include <cstring>
#include <new>

namespace mixden::detail {

Buffer::Buffer(DType dtype, std::size_t size, Uninitialized) : dtype_(dtype), size_(size) {
  const std::size_t capacity = round_up(bytes(), vector_bytes) + vector_bytes;
  memory_.reset(static_cast<std::byte*>(::operator new(capacity, std::align_val_t{vector_bytes})));
  std::memset(memory_.get() + bytes(), 0, capacity - bytes());
}

Buffer::Buffer(DType dtype, std::size_t size) : Buffer(dtype, size, Uninitialized{}) { clear(); }

Buffer Buffer::copy() const {
  Buffer result(dtype_, size_, Uninitialized{});
  result.assign(*this);
  return result;
}

void Buffer::assign(const Buffer& other) {
  if (this != &other && size_ > 0) std::memcpy(data(), other.data(), bytes());
}

void Buffer::clear() { std::memset(data(), 0, bytes()); }

void Buffer::Release::operator()(std::byte* memory) const { ::operator delete(memory, std::align_val_t{vector_bytes}); }

}  // namespace mixden::detail
