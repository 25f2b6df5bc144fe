#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The numbers of Arrow for which C++ has no type.
namespace mixden::detail {

/// The value of a float in IEEE 754's binary16.
double half_value(std::uint16_t bits);

/// A decimal is an integer of 4 to 32 bytes, over ten to the power of the scale.
struct DecimalType {
  int scale = 0;
  std::size_t bytes = 16;

  /// Parses a format such as "d:12,2" or "d:50,0,256". Absent for any other type.
  static std::optional<DecimalType> of(std::string_view format);

  /// The nearest float64.
  double value(const char* stored) const;
  /// The exact decimal, such as -1.50.
  std::string text(const char* stored) const;
};

}  // namespace mixden::detail
