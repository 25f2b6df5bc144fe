#include "training/event_file.hpp"

#include <fcntl.h>

#include <bit>
#include <charconv>
#include <chrono>

#include "core/fail.hpp"

namespace mixden::detail {
namespace {

std::string little_endian(std::uint64_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i, value >>= 8U) text += static_cast<char>(value & 0xFFU);
  return text;
}

std::string masked_crc32c(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0x82F63B78U);
  }
  return little_endian(std::rotr(~crc, 15) + 0xA282EAD8U, 4);
}

std::string varint(std::uint64_t value) {
  std::string text;
  for (; value >= 0x80; value >>= 7U) text += static_cast<char>(value | 0x80U);
  return text + static_cast<char>(value);
}

// A field begins with its number times 8, plus its wire type.
std::string integer_field(unsigned number, std::uint64_t value) { return varint(number * 8) + varint(value); }
std::string double_field(unsigned number, double value) {
  return varint(number * 8 + 1) + little_endian(std::bit_cast<std::uint64_t>(value), 8);
}
std::string bytes_field(unsigned number, const std::string& value) {
  return varint(number * 8 + 2) + varint(value.size()) + value;
}
std::string float_field(unsigned number, float value) {
  return varint(number * 8 + 5) + little_endian(std::bit_cast<std::uint32_t>(value), 4);
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

void write_event(const File& file, std::int64_t step, const std::string& content) {
  const std::string event = double_field(1, seconds_now()) + integer_field(2, step) + content;
  const std::string length = little_endian(event.size(), 8);
  file.write(length + masked_crc32c(length) + event + masked_crc32c(event));
}

}  // namespace

File open_event_file(const std::filesystem::path& folder, std::int64_t first_step) {
  constexpr std::string_view stem = "events.out.tfevents.";
  make_folder(folder);
  std::error_code error;
  auto stamp = static_cast<std::uint64_t>(seconds_now());
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    std::uint64_t other = 0;
    if (name.starts_with(stem)) std::from_chars(name.data() + stem.size(), name.data() + name.size(), other);
    stamp = std::max(stamp, other + 1);
  }
  File file(folder / fmt::format("{}{:010}.mixden", stem, stamp), O_WRONLY | O_CREAT | O_EXCL);
  constexpr unsigned file_version = 3;
  constexpr unsigned session_log = 7;
  constexpr unsigned start = 1;
  write_event(file, 0, bytes_field(file_version, "brain.Event:2"));
  write_event(file, first_step, bytes_field(session_log, integer_field(1, start)));
  return file;
}

void write_scalar(const File& file, std::int64_t step, const std::string& tag, double value) {
  constexpr unsigned summary = 5;
  write_event(file, step,
              bytes_field(summary, bytes_field(1, bytes_field(1, tag) + float_field(2, static_cast<float>(value)))));
}

}  // namespace mixden::detail
