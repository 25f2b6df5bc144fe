#pragma once

#include <cstdint>
#include <map>

#include "core/hash.hpp"

namespace mixden::detail {

/// A random sample of the rows that pass, in a random order, however many they turn out to be.
template <class Row>
class RowSample {
 public:
  RowSample(std::size_t capacity, std::uint64_t seed) : capacity_(capacity), seed_(seed) {}

  /// `make()` gives the row, and is called only if it is to be kept.
  template <class Make>
  void offer(const Make& make) {
    const std::uint64_t key = mix(seed_, seen_++);
    if (rows_.size() == capacity_ && key > rows_.rbegin()->first) return;
    rows_.emplace(key, make());
    if (rows_.size() > capacity_) rows_.erase(std::prev(rows_.end()));
  }

  std::size_t seen() const { return seen_; }
  /// By a hash of their numbers. The lowest stay.
  const std::map<std::uint64_t, Row>& rows() const { return rows_; }

 private:
  std::size_t capacity_;
  std::uint64_t seed_;
  std::size_t seen_ = 0;
  std::map<std::uint64_t, Row> rows_;
};

}  // namespace mixden::detail
