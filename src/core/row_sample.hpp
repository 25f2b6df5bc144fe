#pragma once

#include <cstdint>
#include <map>

#include "core/hash.hpp"

namespace mixden::detail {

/// A uniform sample of at most `capacity` rows from a stream of unknown length. The capacity must be positive.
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
  /// The sampled rows, in random order: each is keyed by a hash of its number, and the lowest keys are kept.
  const std::map<std::uint64_t, Row>& rows() const { return rows_; }

 private:
  std::size_t capacity_;
  std::uint64_t seed_;
  std::size_t seen_ = 0;
  std::map<std::uint64_t, Row> rows_;
};

}  // namespace mixden::detail
