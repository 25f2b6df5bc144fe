#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>
#include <vector>

#include "mixden/error.hpp"

namespace mixden::test {

::testing::AssertionResult contains(std::string_view text, std::initializer_list<std::string_view> phrases);

/// Each value is within tolerance · max(1, |expected|). Infinities and NaN must match.
::testing::AssertionResult all_near(const std::vector<double>& actual, const std::vector<double>& expected,
                                    double tolerance);

/// `action` throws an E whose message holds every phrase.
template <class E = Error, class Action>
::testing::AssertionResult throws(Action action, std::initializer_list<std::string_view> phrases) {
  try {
    action();
  } catch (const E& error) {
    return contains(error.what(), phrases);
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace mixden::test
