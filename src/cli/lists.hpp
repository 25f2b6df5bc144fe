#pragma once

#include <functional>

#include "mixden/table.hpp"

namespace mixden::cli {

/// Cuts the arguments of options such as --target and --missing into their items. A comma stays within an item if a
/// backslash comes before it, or if the table shows that it belongs there.
class ListCutter {
 public:
  /// Gives the first rows of the table, or nothing if they cannot be looked at. It is called once at most, and only for
  /// an argument with a comma.
  using Peek = std::function<std::optional<Table>()>;

  explicit ListCutter(Peek peek = nullptr) : peek_(std::move(peek)) {}

  void cut_names(std::vector<std::string>& arguments);
  /// `decimal` is the mark that the user named, or 0. Throws UsageError if -999,9 could be one mark or two.
  void cut_marks(std::vector<std::string>& arguments, char decimal);

 private:
  const std::optional<Table>& table();
  bool is_one_mark(const std::string& argument, char decimal);

  Peek peek_;
  std::optional<Table> table_;
};

/// The argument that gives just this item.
std::string as_one_item(std::string_view item);

}  // namespace mixden::cli
