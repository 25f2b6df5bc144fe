#include "data/message.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace mixden::detail {
namespace {

struct Header {
  Message::Kind kind;
  std::uint64_t size;
};

/// `call` is send or recv, which may move fewer bytes than it is asked to.
template <class Call, class Byte>
bool move_all(Call call, int socket, Byte* bytes, std::size_t size, int flags) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = call(socket, bytes + done, size - done, flags);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += count;
  }
  return true;
}

}  // namespace

Message::Message(Kind kind) : kind_(kind) {}

void Message::put_number(std::int64_t number) {
  content_.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

void Message::put_bytes(std::string_view bytes) {
  put_number(std::ssize(bytes));
  content_ += bytes;
}

std::string_view Message::take(std::size_t size) {
  if (size > content_.size() - taken_) throw std::out_of_range("a message of mixden-arrow is cut short");
  return std::string_view(content_).substr(std::exchange(taken_, taken_ + size), size);
}

std::int64_t Message::take_number() {
  std::int64_t number = 0;
  std::memcpy(&number, take(sizeof(number)).data(), sizeof(number));
  return number;
}

std::string_view Message::take_bytes() { return take(take_number()); }

bool Message::send(int socket) const {
  const Header header{kind_, content_.size()};
  // Without the flag, a reader that has gone would end this process with SIGPIPE.
  return move_all(::send, socket, reinterpret_cast<const char*>(&header), sizeof(header), MSG_NOSIGNAL) &&
         move_all(::send, socket, content_.data(), content_.size(), MSG_NOSIGNAL);
}

std::optional<Message> Message::receive(int socket) {
  Header header{};
  if (!move_all(recv, socket, reinterpret_cast<char*>(&header), sizeof(header), 0)) return std::nullopt;
  Message message(header.kind);
  message.content_.resize(header.size);
  if (!move_all(recv, socket, message.content_.data(), header.size, 0)) return std::nullopt;
  return message;
}

}  // namespace mixden::detail
