#pragma once

#include <string_view>

namespace mixden::detail {

/// The words of a kernel's name or a formula, which may come from a file. Whatever is amiss is a DataError.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  std::string_view next();
  /// The next word as a positive whole number.
  int count();
  /// The next word as a whole number from 0 to `bound` − 1.
  int index(int bound);
  double number();
  bool done() const { return rest_.empty(); }

  /// How many laws are being read, one inside another, and how many of them are truncations.
  int depth = 0;
  int truncations = 0;

 private:
  std::string_view rest_;
};

}  // namespace mixden::detail
