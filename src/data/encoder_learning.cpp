#include <algorithm>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "data/column_profile.hpp"
#include "data/encoder.hpp"
#include "data/na_watch.hpp"
#include "data/sources.hpp"

namespace mixden::detail {
namespace {

using Kind = ColumnCode::Kind;

/// A column that may become a target or a feature.
struct Prospect {
  enum class Role { target, named, required, found, unnamed };

  std::size_t index;
  std::string name;
  Role role;
  bool is_categorical = false;
  ColumnProfile profile{};
  NaWatch na{{}, false};
  LabelCounts labels{};
  std::string reason_to_leave_out{};

  bool is_target() const { return role == Role::target; }
};

using Role = Prospect::Role;

/// The names by which the columns can be asked for. One without a name goes by `columnN`, unless another is named so.
std::vector<std::string> callable_names(const Table& table) {
  std::vector<std::string> names;
  for (std::size_t k = 0; const Table::Column& column : table.columns()) {
    const std::string number = numbered_column(k++);
    if (!column.name.empty() || &table.column(number) == &column)
      names.push_back(column.name.empty() ? number : column.name);
  }
  return names;
}

/// A table of just the names, in which `column` also finds a column that has a `problem`.
Table names_alone(const Table& table) {
  std::vector<Table::Column> columns;
  for (std::string& name : table.names()) columns.push_back({std::move(name)});
  return {std::move(columns), {table.source()}};
}

std::vector<Prospect> choose_prospects(const Encoder::Request& request, const Table& block) {
  const Table table = names_alone(block);
  const auto index_of = [&](const std::string& name) -> std::size_t {
    return &table.column(name) - table.columns().data();
  };
  std::vector<Prospect> chosen;
  std::vector<bool> is_taken(table.columns().size());
  const auto take = [&](const std::string& name, Role role) {
    const std::size_t index = index_of(name);
    if (is_taken[index]) fail<DataError>("the column \"{}\" of {} is named twice", printable(name), table.source());
    is_taken[index] = true;
    chosen.push_back({index, name, role});
  };
  for (const std::string& name : request.targets) take(name, Role::target);
  for (const std::string& name : request.features) take(name, Role::named);
  if (request.features.empty()) {
    std::vector<std::string> names = callable_names(table);
    for (const std::string& name : request.ignore) {
      // This also leaves out several columns of one name.
      if (std::erase(names, name) > 0) continue;
      std::erase(names, table.column(name).name.empty() ? name : table.column(name).name);
    }
    std::vector<std::pair<std::string, std::string>> sorted;
    for (const std::string& name : names) {
      if (!is_taken[index_of(name)]) sorted.emplace_back(name_key(name), name);
    }
    std::ranges::sort(sorted);
    for (const auto& [key, name] : sorted) take(name, table.column(name).name.empty() ? Role::unnamed : Role::found);
  }
  for (const std::string& name : request.required) {
    if (!is_taken[index_of(name)]) take(name, Role::named);
    std::ranges::find(chosen, index_of(name), &Prospect::index)->role = Role::required;
  }
  for (const std::string& name : request.categorical) {
    const auto found = std::ranges::find(chosen, index_of(name), &Prospect::index);
    if (found == chosen.end() || found->role == Role::required)
      fail<DataError>("\"{}\" is to be categorical, but is not a target or an ordinary feature", printable(name));
    found->is_categorical = true;
  }
  for (Prospect& each : chosen) {
    each.na = NaWatch(request.not_missing, each.is_categorical);
    // Asking by name throws for a column with a problem.
    const bool is_asked_for = each.is_categorical || (each.role != Role::found && each.role != Role::unnamed);
    each.reason_to_leave_out = (is_asked_for ? block.column(each.name) : block.columns()[each.index]).problem;
  }
  return chosen;
}

/// Decides each column's kind, and whether it stays.
void judge(std::vector<Prospect>& prospects, std::size_t rows, const std::string& source) {
  // A column with neither name nor values comes from a separator at the end of each line.
  std::erase_if(prospects,
                [](const Prospect& each) { return each.role == Role::unnamed && each.profile.present() == 0; });
  for (Prospect& each : prospects) {
    // pandas and R write their row labels without a name. Only dates among those tell a model something.
    if (each.role == Role::unnamed && !each.is_categorical && each.profile.kind() != Kind::date)
      each.reason_to_leave_out = "it has no name";
    if (each.role == Role::found && !each.is_categorical && each.reason_to_leave_out.empty())
      each.reason_to_leave_out = each.profile.reason_to_leave_out(each.name, rows);
    if (each.role == Role::required || !each.reason_to_leave_out.empty()) continue;
    if (each.profile.present() == 0)
      fail<DataError>("{}: the column \"{}\" has no values to train on", source, printable(each.name));
    each.is_categorical |= each.profile.kind() == Kind::category || (!each.is_target() && each.profile.has_codes());
    if (each.is_target() && !each.is_categorical && each.profile.kind() == Kind::date && each.profile.has_words())
      fail<DataError>("{}: the target \"{}\" holds dates; save it as a number of days", source, printable(each.name));
  }
  // With nothing else to predict from, numbers that rise row by row are a time or a grid.
  const auto stays = [](const Prospect& each) { return !each.is_target() && each.reason_to_leave_out.empty(); };
  if (std::ranges::any_of(prospects, stays)) return;
  for (Prospect& each : prospects) {
    if (each.role == Role::found && each.profile.present() > 0 && each.profile.kind() == Kind::number &&
        !each.profile.has_codes())
      each.reason_to_leave_out.clear();
  }
}

/// A target's rows would be lost, or a class made up, if NA were misjudged.
void check_na(const std::vector<Prospect>& prospects, const std::string& source) {
  const auto target =
      std::ranges::find_if(prospects, [](const Prospect& each) { return each.is_target() && each.na.presumes_na(); });
  const auto other = std::ranges::find_if(
      prospects, [](const Prospect& each) { return each.na.has_na() && each.profile.kind() != Kind::category; });
  if (target == prospects.end() || other == prospects.end()) return;
  fail<DataError>(
      "{}: NA looks like a class of \"{}\", but marks missing cells in \"{}\"; say --not-missing NA if it is a class, "
      "and --missing NA if not",
      source, printable(target->name), printable(other->name));
}

/// The reader's options that a model saves. The marks of missing cells are among the estimator's options instead, and
/// the order of dates is in each column's code.
ReadOptions worth_remembering(const Table::Origin& origin) {
  const ReadOptions& told = origin.told;
  return {told.decimal != 0 ? origin.separator : told.separator, told.decimal, told.header, told.skip, told.encoding};
}

void add_classes(std::vector<Prospect>& prospects, const Table& table) {
  for (Prospect& each : prospects) {
    if (!each.is_target() || !each.is_categorical) continue;
    const Table::Column& column = table.column(each.name);
    for (std::size_t row = 0; row < table.rows(); ++row) each.labels.add(table, column, row, true);
  }
}

}  // namespace

Encoder Encoder::learn(const Request& request, const Pass& pass) {
  std::vector<Prospect> prospects;
  std::size_t rows = 0;
  std::string source;
  std::vector<std::string> names;
  Encoder encoder;
  pass([&](const Table& block) {
    if (prospects.empty()) {
      prospects = choose_prospects(request, block);
      source = block.source();
      names = block.names();
      encoder.told = worth_remembering(block.origin());
    }
    for (Prospect& each : prospects) {
      each.profile.add(block, block.columns()[each.index]);
      each.na.add(block.columns()[each.index]);
    }
    rows += block.rows();
  });
  if (rows == 0) fail<DataError>("{} has no rows", source);
  judge(prospects, rows, source);
  check_na(prospects, source);
  for (Prospect& each : prospects)
    each.labels = LabelCounts(each.is_target() ? each.na.categories() : each.na.feature_categories());

  if (std::ranges::any_of(prospects, &Prospect::is_categorical)) {
    pass([&](const Table& block) {
      for (Prospect& each : prospects) {
        for (std::size_t row = 0; each.is_categorical && row < block.rows(); ++row)
          each.labels.add(block, block.columns()[each.index], row, each.is_target());
      }
    });
  }
  if (request.held_out) add_classes(prospects, *request.held_out);

  std::vector<std::size_t> places;
  for (const Prospect& each : prospects) {
    if (!each.is_target() && each.reason_to_leave_out.empty()) places.push_back(each.index);
    std::vector<ColumnCode>& codes = each.is_target() ? encoder.targets : encoder.features;
    if (!each.reason_to_leave_out.empty()) {
      encoder.left_out.push_back({each.name, each.reason_to_leave_out});
    } else if (each.is_categorical) {
      codes.push_back(each.labels.code(each.name, each.is_target()));
    } else {
      codes.push_back(each.is_target() || each.role == Role::required ? each.profile.strict_code(each.name)
                                                                      : each.profile.code(each.name));
    }
  }
  encoder.is_reordered = request.features.empty() && !std::ranges::is_sorted(places);
  if (encoder.features.empty()) {
    std::string reasons;
    for (const auto& [name, reason] : encoder.left_out)
      reasons += fmt::format("; \"{}\" is left out, as {}", printable(name), reason);
    fail<DataError>("{} has no column left to predict from; its columns are {}{}", source, list_names(names), reasons);
  }
  return encoder;
}

}  // namespace mixden::detail
