#pragma once

#include <utility>

#include "mixden/arrow.hpp"

namespace mixden::detail {

/// Owns one of the structs of Arrow's C interface.
template <class Struct>
class Released {
 public:
  Released() = default;
  /// The interface allows a struct to be moved, if the old one is marked as released.
  explicit Released(Struct& other) : value_(other) { other.release = nullptr; }
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() { reset(); }

  void reset() {
    if (value_.release) value_.release(&value_);
    value_ = {};
  }
  Struct* get() { return &value_; }
  Struct* operator->() { return &value_; }
  Struct& operator*() { return value_; }

 private:
  Struct value_{};
};

/// The batches of a table in Arrow's layout. Both functions throw DataError, which need not name the table.
class ArrowBatches {
 public:
  virtual ~ArrowBatches() = default;

  virtual const ArrowSchema& schema() = 0;
  /// The next batch, valid until the next call; null at the end.
  virtual const ArrowArray* next() = 0;
  /// The number of rows in all batches, if it is known in advance.
  virtual std::optional<std::size_t> rows() const { return std::nullopt; }
};

std::unique_ptr<TableSource> open_batches(std::unique_ptr<ArrowBatches> batches, const ReadOptions& options,
                                          std::string name);

}  // namespace mixden::detail
