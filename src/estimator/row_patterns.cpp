#include "estimator/row_patterns.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

#include "core/hash.hpp"
#include "data/cells.hpp"
#include "data/column_names.hpp"
#include "data/dates.hpp"
#include "data/label_index.hpp"
#include "data/limits.hpp"

namespace mixden::detail {
namespace {

using Kind = ColumnCode::Kind;
using Digests = std::vector<std::uint64_t>;

/// Counts the rows that agree. Beyond a limit it keeps only those whose features have a low digest, which is a sample
/// that holds all the copies of each of its rows.
class CopyWatch {
 public:
  void add(const Digests& features, const Digests& targets, const Digests& rows) {
    constexpr std::size_t most_kept = 1U << 15U;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (features[row] > ceiling_) continue;
      ++seen_.try_emplace({features[row], rows[row]}, targets[row], 0).first->second.second;
      if (seen_.size() <= most_kept) continue;
      ceiling_ = std::prev(seen_.end())->first.first - 1;
      seen_.erase(seen_.upper_bound({ceiling_, UINT64_MAX}), seen_.end());
    }
  }

  std::unordered_set<std::uint64_t> copied_rows() const {
    std::unordered_set<std::uint64_t> features;
    std::unordered_set<std::uint64_t> targets;
    std::unordered_set<std::uint64_t> copied;
    std::size_t rows = 0;
    for (const auto& [key, rest] : seen_) {
      features.insert(key.first);
      targets.insert(rest.first);
      if (rest.second > 1) copied.insert(key.second);
      rows += rest.second;
    }
    // Rows agree by chance if the targets have few values and often differ between rows with the same features, or if a
    // few distinct rows make up the whole table.
    const std::size_t distinct = seen_.size();
    const bool is_chance = (10 * distinct > 11 * features.size() && 2 * targets.size() < distinct) ||
                           (distinct < 100 && rows > 10 * distinct) || distinct < 5;
    if (is_chance) copied.clear();
    return copied;
  }

 private:
  /// From the digests of the features and of the whole row, to that of the targets and the number of such rows.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::pair<std::uint64_t, std::size_t>> seen_;
  std::uint64_t ceiling_ = UINT64_MAX;
};

struct DateWatch {
  ColumnCode code;
  double last = NAN;
  std::size_t rises = 0;
  std::size_t falls = 0;

  void add(const Table& block) {
    for (const double time : values_of(code, block)) {
      if (time == gap_mark) continue;
      rises += time > last ? 1 : 0;
      falls += time < std::exchange(last, time) ? 1 : 0;
    }
  }

  /// Rows in a random order rise as often as they fall.
  bool is_ordered() const { return rises + falls >= 10 && std::max(rises, falls) >= 3 * std::min(rises, falls); }
};

/// Follows the runs of one label in a column, for as long as no label comes back.
struct RunWatch {
  std::string name;
  std::vector<std::size_t> starts{};
  std::unordered_set<std::uint64_t> seen{};
  std::uint64_t last = 0;
  bool is_sorted = true;

  void add(const Table& block, std::size_t first) {
    if (!is_sorted) return;
    for (const std::uint64_t label : digests_of(block, {name})) {
      if (std::exchange(last, label) != label || starts.empty()) {
        starts.push_back(first);
        is_sorted = is_sorted && seen.insert(label).second && seen.size() <= max_categories;
      }
      ++first;
    }
    if (!is_sorted) *this = {.name = name, .is_sorted = false};
  }
};

/// Whether the labels of a column recur, and some number that tells them apart is the same in all the rows of each.
bool shares_a_measurement(const Table& rows, const std::string& name, const Encoder& encoder) {
  const Digests labels = digests_of(rows, {name});
  std::unordered_map<std::uint64_t, std::size_t> first_rows;
  for (std::size_t row = 0; row < labels.size(); ++row) first_rows.emplace(labels[row], row);
  if (first_rows.size() < 20 || 2 * first_rows.size() > labels.size()) return false;
  return std::ranges::any_of(encoder.features, [&](const ColumnCode& code) {
    if (code.kind != Kind::number || code.name == name) return false;
    const std::vector<double>& values = rows.column(code.name).values;
    std::unordered_set<double> distinct;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      if (values[row] != values[first_rows[labels[row]]]) return false;
      distinct.insert(values[row]);
    }
    return 3 * distinct.size() >= first_rows.size();
  });
}

/// A cell's value and text, with booleans and times in one form. Each program spells those in its own way, which must
/// not change the rows that are held out.
std::pair<double, std::string_view> content_at(const Table::Column& column, std::size_t row) {
  const std::string_view text = text_at(column, row);
  if (text.empty()) return {column.values[row], text};
  if (const std::optional<bool> truth = truth_of(text)) return {*truth ? 1 : 0, "true"};
  if (const std::optional<Moment> moment = iso_moment(text)) return {moment->universal, "time"};
  return {column.values[row], text};
}

}  // namespace

Digests digests_of(const Table& table, const std::vector<std::string>& columns) {
  Digests digests(table.rows());
  for (const std::string& name : columns) {
    const Table::Column& column = table.column(name);
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const auto [value, text] = content_at(column, row);
      // Adding 0 turns −0 into 0.
      digests[row] = mix(mix(digests[row], std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(value + 0.0)), text);
    }
  }
  return digests;
}

std::vector<double> values_of(const ColumnCode& code, const Table& table) {
  const std::size_t width = code.width();
  std::vector<double> values(table.rows() * width);
  Oddities unread;
  code.encode_feature(table, values.data(), width, unread);
  for (std::size_t row = 0; row < table.rows(); ++row) values[row] = values[row * width];
  values.resize(table.rows());
  return values;
}

RowPatterns find_patterns(const Encoder& encoder, const Pass& pass) {
  const std::vector<std::string> features = encoder.feature_names();
  std::vector<std::string> targets(encoder.targets.size());
  std::ranges::transform(encoder.targets, targets.begin(), &ColumnCode::name);
  std::vector<std::string> all = features;
  all.insert(all.end(), targets.begin(), targets.end());
  std::vector<DateWatch> dates;
  std::vector<RunWatch> runs;
  for (const ColumnCode& code : encoder.features) {
    if (code.kind == Kind::date) dates.push_back({code});
    if (code.kind == Kind::category || is_named_like_an_identifier(code.name)) runs.push_back({code.name});
  }
  RowPatterns patterns;
  patterns.compared_columns = all;
  CopyWatch copies;
  std::size_t rows = 0;
  pass([&](const Table& block) {
    copies.add(digests_of(block, features), digests_of(block, targets), digests_of(block, all));
    for (DateWatch& date : dates) date.add(block);
    for (RunWatch& run : runs) {
      run.add(block, rows);
      if (rows == 0 && patterns.group.empty() && shares_a_measurement(block, run.name, encoder))
        patterns.group = run.name;
    }
    rows += block.rows();
  });
  patterns.copied_rows = copies.copied_rows();

  std::erase_if(dates, [](const DateWatch& date) { return !date.is_ordered(); });
  const auto steady = std::ranges::min_element(dates, {}, &DateWatch::falls);
  const bool is_one_series = steady != dates.end() && steady->falls == 0;
  if (steady != dates.end()) patterns.ordered_date = steady->code.name;
  if (steady != dates.end() && !is_one_series) patterns.restarting_date = steady->code;
  // The column with the most runs gives the series: where regions hold shops, the shops.
  std::erase_if(runs, [&](const RunWatch& run) { return run.starts.size() < 2 || 2 * run.starts.size() > rows; });
  const auto finest = std::ranges::max_element(runs, {}, [](const RunWatch& run) { return run.starts.size(); });
  if (finest == runs.end() || is_one_series) return patterns;
  patterns.series = finest->name;
  patterns.series_starts = finest->starts;
  patterns.series_starts.push_back(rows);
  if (finest->starts.size() >= 20) patterns.group = finest->name;
  return patterns;
}

}  // namespace mixden::detail
