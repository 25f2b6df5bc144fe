#pragma once

#include <stdexcept>

namespace mixden {

/// The base of everything that mixden throws. A message names the thing, what was found and what was expected.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument or option has a value that is not allowed.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// Shapes or row counts do not fit together.
class ShapeError final : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

/// Data is empty, malformed or not finite.
class DataError final : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written, is damaged, or does not fit the object that it should fill.
class FileError final : public Error {
 public:
  using Error::Error;
};

/// A computation gave NaN, or training diverged.
class NumericError final : public Error {
 public:
  using Error::Error;
};

}  // namespace mixden
