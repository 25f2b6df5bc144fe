#pragma once

#include "mixden/table.hpp"

namespace mixden::detail {

/// Tells which of the usual marks of a missing cell are categories of a column. NA is one among codes such as EU and
/// AS, where it stands for North America or Namibia.
class NaWatch {
 public:
  /// `named` are the marks that the user wants as categories, and `is_categorical` whether the user calls the column's
  /// numbers codes.
  NaWatch(std::vector<std::string> named, bool is_categorical)
      : named_(std::move(named)), has_labels_(is_categorical) {}

  void add(const Table::Column& column);

  std::vector<std::string> categories() const { return with_na(has_labels_, is_among_codes()); }
  /// A feature loses nothing by one category too many, so there NA is one too if empty cells stand beside it.
  std::vector<std::string> feature_categories() const {
    return with_na(has_labels_, is_among_codes() || (has_labels_ && has_na_ && has_empty_));
  }
  /// The marks that further cells could still make categories.
  std::vector<std::string> candidates() const { return with_na(true, !has_other_than_codes_); }

  bool has_na() const { return has_na_; }
  /// Whether NA is a category though the user did not say so.
  bool presumes_na() const;

 private:
  bool is_among_codes() const { return has_sibling_ && !has_other_than_codes_; }
  std::vector<std::string> with_na(bool has_named, bool has_na) const;

  std::vector<std::string> named_;
  bool has_labels_;
  bool has_na_ = false;
  bool has_empty_ = false;
  /// Whether some code is like NA: two letters, or a sales region.
  bool has_sibling_ = false;
  bool has_other_than_codes_ = false;
};

}  // namespace mixden::detail
