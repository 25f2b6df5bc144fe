#include "data/encoder.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "graph/operations/input.hpp"

namespace mixden::detail {
namespace {

/// Throws DataError if two codes find the same column, as "x" and "X" would in a table that has only one of them.
void expect_apart(const std::vector<ColumnCode>& codes, const Table& table) {
  std::map<const Table::Column*, const ColumnCode*> users;
  for (const ColumnCode& code : codes) {
    const auto [user, is_new] = users.emplace(&table.column(code.name), &code);
    if (is_new) continue;
    fail<DataError>("{} has one column for both \"{}\" and \"{}\"", table.source(), printable(user->second->name),
                    printable(code.name));
  }
}

Oddities& oddities_of(const ColumnCode& code, Tally* tally, Oddities& unread) {
  return tally ? (*tally)[code.name] : unread;
}

/// What the model makes of a category that has no code.
std::string_view uncoded(const ColumnCode& code) {
  if (!code.is_one_hot) return "unknown";
  return code.pools_rare() ? "one of the rare ones" : "the average category";
}

std::string stand_in(const ColumnCode& code) {
  if (code.kind != ColumnCode::Kind::category)
    return code.fill == gap_mark ? "; it counts as unknown" : "; the training mean stands in";
  if (std::ranges::count(code.labels, "") > 0) return "; that is a category of its own";
  return fmt::format("; it counts as {}", uncoded(code));
}

std::string outside_note(const ColumnCode& code, std::size_t rows) {
  const std::string range =
      code.kind == ColumnCode::Kind::number ? fmt::format(", {:.6g} to {:.6g},", code.least, code.most) : "";
  return fmt::format("\"{}\" is outside its range of training{} in {} row(s); predictions widen with the distance",
                     printable(code.name), range, rows);
}

std::string near_duplicates(const ColumnCode& code) {
  std::map<std::string, std::string> seen;
  for (const std::string& label : code.labels) {
    const auto [other, is_new] = seen.emplace(name_key(label.substr(0, label.find_last_not_of('.') + 1)), label);
    if (is_new || other->second.empty()) continue;
    return fmt::format("in \"{}\", \"{}\" and \"{}\" count as different, though they are spelt almost alike",
                       printable(code.name), printable(other->second), printable(label));
  }
  return "";
}

/// The options as the tool's flags, each after a space.
std::string as_options(const ReadOptions& told) {
  std::string text;
  if (!told.encoding.empty()) text += fmt::format(" --encoding {}", printable(told.encoding));
  if (told.separator != 0 && told.separator != '\n')
    text +=
        told.separator == '\t' ? " --separator tab" : fmt::format(" --separator '{}'", printable({&told.separator, 1}));
  if (told.decimal != 0) text += told.decimal == '.' ? " --decimal point" : " --decimal comma";
  if (told.header) text += *told.header ? " --header" : " --no-header";
  if (told.skip) text += fmt::format(" --skip {}", *told.skip);
  return text;
}

}  // namespace

Encoder Encoder::plain(const std::vector<std::string>& features, const std::vector<std::string>& targets) {
  Encoder encoder;
  for (const std::string& name : features) encoder.features.push_back({name});
  for (const std::string& name : targets) encoder.targets.push_back({name});
  return encoder;
}

int Encoder::width() const {
  int total = is_sealed ? 1 : 0;
  for (const ColumnCode& code : features) total += code.width();
  return total;
}

int Encoder::input_of(const std::string& name) const {
  auto found = std::ranges::find(features, name, &ColumnCode::name);
  if (found == features.end())
    found = std::ranges::find(features, name_key(name), [](const ColumnCode& code) { return name_key(code.name); });
  if (found == features.end()) fail<ArgumentError>("\"{}\" is not a feature", printable(name));
  int first = 0;
  for (auto before = features.begin(); before != found; ++before) first += before->width();
  return first;
}

std::vector<std::string> Encoder::feature_names() const {
  std::vector<std::string> names(features.size());
  std::ranges::transform(features, names.begin(), &ColumnCode::name);
  return names;
}

Tensor Encoder::inputs(const Table& table, Tally* tally) const {
  expect_apart(features, table);
  const int stride = width();
  Buffer buffer(float64, table.rows() * stride, Buffer::Uninitialized{});
  Oddities unread;
  for (std::size_t first = 0; const ColumnCode& code : features) {
    code.encode_feature(table, static_cast<double*>(buffer.data(table.rows() > 0 ? first : 0)), stride,
                        oddities_of(code, tally, unread));
    first += code.width();
  }
  for (std::size_t row = 1; is_sealed && row <= table.rows(); ++row)
    *static_cast<double*>(buffer.data(row * stride - 1)) = seal;
  return make_constant(std::move(buffer), {stride}, table.rows());
}

Tensor Encoder::outputs(const Table& table, Tally* tally) const {
  expect_apart(targets, table);
  Buffer buffer(float64, table.rows() * targets.size(), Buffer::Uninitialized{});
  Oddities unread;
  for (std::size_t k = 0; k < targets.size(); ++k) {
    targets[k].encode_target(table, static_cast<double*>(buffer.data(table.rows() > 0 ? k : 0)), targets.size(),
                             oddities_of(targets[k], tally, unread));
  }
  return make_constant(std::move(buffer), {static_cast<int>(targets.size())}, table.rows());
}

std::vector<std::string> Encoder::describe_left_out() const {
  std::vector<std::string> lines;
  lines.reserve(left_out.size());
  for (const auto& [name, reason] : left_out)
    lines.push_back(fmt::format("left out \"{}\": {}", printable(name), printable(reason)));
  return lines;
}

std::vector<std::string> Encoder::describe(bool with_left_out) const {
  std::vector<std::string> lines;
  for (const bool are_targets : {true, false}) {
    for (const ColumnCode& code : are_targets ? targets : features) {
      lines.push_back(fmt::format("{:<8} \"{}\": {}", are_targets ? "target" : "feature", printable(code.name),
                                  code.describe(are_targets)));
    }
  }
  if (with_left_out) std::ranges::move(describe_left_out(), std::back_inserter(lines));
  if (const std::string options = as_options(told); !options.empty())
    lines.push_back(fmt::format("read with{}", options));
  return lines;
}

std::vector<std::string> Encoder::notes() const {
  std::vector<std::string> lines;
  for (const auto* codes : {&targets, &features}) {
    for (const ColumnCode& code : *codes) {
      if (std::string line = near_duplicates(code); !line.empty()) lines.push_back(std::move(line));
    }
  }
  return lines;
}

std::vector<std::string> Encoder::notes(const Tally& tally) const {
  std::vector<std::string> lines;
  for (const auto* codes : {&targets, &features}) {
    for (const ColumnCode& code : *codes) {
      const auto found = tally.find(code.name);
      if (found == tally.end()) continue;
      const auto& [missing, unseen, first, outside] = found->second;
      if (outside > 0) lines.push_back(outside_note(code, outside));
      if (missing > 0) {
        lines.push_back(fmt::format("\"{}\" is missing in {} row(s){}", printable(code.name), missing,
                                    codes == &targets ? "" : stand_in(code)));
      }
      if (unseen == 0) continue;
      const bool may_be_rare = code.pools_rare() || !code.is_one_hot;
      lines.push_back(
          fmt::format("\"{}\" has a category that is {} in {} row(s), the first being \"{}\"{}; it counts as {}",
                      printable(code.name), may_be_rare ? "unseen or rare" : "unseen in training", unseen,
                      printable(first), code.pools_rare() ? "" : suggestion(first, code.labels), uncoded(code)));
    }
  }
  return lines;
}

}  // namespace mixden::detail
