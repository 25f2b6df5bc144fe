#pragma once

#include <string>

// What a column's name suggests, where its cells could mean either of two things.
namespace mixden::detail {

/// Such as id, order_id or PassengerId.
bool is_named_like_an_identifier(const std::string& name);
/// Such as order_date or OrderDate.
bool is_named_like_a_date(const std::string& name);
/// Such as day or time_step, in which a number that rises row by row is no mere counter.
bool is_named_like_a_time(const std::string& name);

}  // namespace mixden::detail
