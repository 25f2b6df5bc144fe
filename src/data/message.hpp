#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mixden::detail {

/// What the library and the program mixden-arrow send each other: a kind, and then numbers and runs of bytes, which are
/// taken in the order that they were put.
///
/// | Kind | Holds |
/// |---|---|
/// | `schema` | The rows or −1, and a type: its format, name and metadata, its children, and its dictionary |
/// | `batch` | An array: its length, null count and offset, its buffers, its children, and its dictionary |
/// | `predictions` | The rows, and the columns: each one's name, format, `Cells` and cells |
/// | `end` | Nothing |
/// | `failure` | The reason |
///
/// A list follows its length, and a dictionary is a list of one item or none.
class Message {
 public:
  enum class Kind : std::int64_t { schema, batch, predictions, end, failure };
  /// How a column of predictions is sent. `numbers` are one run of float64. Otherwise each row has a text, a run of
  /// float64 with each interval's ends, or a list of labels.
  enum class Cells : std::int64_t { none, numbers, texts, regions, sets };
  /// Change this whenever the contents above change, since the two sides may be from different releases.
  static constexpr std::string_view protocol = "1";

  explicit Message(Kind kind);
  Kind kind() const { return kind_; }

  /// Empties the message but keeps its memory.
  void clear() { content_.clear(); }
  void put_number(std::int64_t number);
  void put_bytes(std::string_view bytes);
  /// Both throw std::out_of_range past the end. The bytes live as long as the message.
  std::int64_t take_number();
  std::string_view take_bytes();

  /// If the other side has gone, `send` returns false and `receive` nothing.
  bool send(int socket) const;
  static std::optional<Message> receive(int socket);

 private:
  std::string_view take(std::size_t size);

  Kind kind_;
  std::string content_;
  std::size_t taken_ = 0;
};

}  // namespace mixden::detail
