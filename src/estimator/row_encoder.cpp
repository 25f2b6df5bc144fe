#include "mixden/row_encoder.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/cells.hpp"
#include "data/label_index.hpp"
#include "estimator/families.hpp"
#include "estimator/schema.hpp"
#include "estimator/target_checks.hpp"
#include "graph/operations/input.hpp"

namespace mixden {

using namespace detail;

namespace {

using Kind = ColumnCode::Kind;

Cell::Time time_of(std::chrono::year_month_day day) {
  if (!day.ok()) {
    fail<ArgumentError>("there is no day {}-{:02}-{:02}", static_cast<int>(day.year()),
                        static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
  }
  return {static_cast<double>(std::chrono::sys_days(day).time_since_epoch().count())};
}

/// One feature: where its cell comes from, and where its inputs go. Each `write` says whether the cell was plain enough
/// to be encoded on the spot.
class Feature {
 public:
  Feature(const ColumnCode& code, const EstimatorOptions& options, std::size_t cell, double* to, bool is_trials)
      : code_(code), options_(options), labels_(code), cell_(cell), to_(to), is_trials_(is_trials) {
    for (const std::string& mark : options.missing) marks_.push_back(number_of_mark(mark, 0));
  }

  /// Whether it was an unseen category.
  bool encode(std::span<const Cell> cells) {
    is_unseen_ = false;
    const auto& value = cells[cell_].value();
    if (!std::visit([&](auto each) { return write(each); }, value)) write_as_table(value);
    return is_unseen_;
  }

 private:
  bool write_missing() {
    if (code_.kind == Kind::category) {
      code_.write_category(labels_.index_of(""), to_);
      return true;
    }
    if (!std::isnan(code_.fill)) code_.write_gap(to_);
    return !std::isnan(code_.fill);
  }

  bool write_label(std::optional<std::size_t> index) {
    is_unseen_ = !index;
    code_.write_category(index, to_);
    return true;
  }

  bool write(double number) {
    if (std::isnan(number) || std::ranges::any_of(marks_, [&](double mark) { return holds_mark(number, mark); }))
      return write_missing();
    if (code_.kind == Kind::category) {
      std::array<char, 32> digits;
      // Adding 0 turns −0 into 0.
      const std::string_view spelling(digits.data(), fmt::format_to(digits.data(), "{}", number + 0.0));
      if (const std::optional<std::size_t> index = labels_.index_of(spelling)) return write_label(index);
      const auto [first, end] = labels_.indices_of(number);
      return first == end ? write_label(std::nullopt) : std::next(first) == end && write_label(first->second);
    }
    if (code_.kind != Kind::number || std::isinf(number) ||
        (is_trials_ && !(number >= 0 && number == std::floor(number))))
      return false;
    code_.write_number(number, to_);
    return true;
  }

  bool write(Cell::Time time) {
    if (code_.kind != Kind::date)
      fail<DataError>("\"{}\" was given a date, but holds {}", printable(code_.name), code_.describe(false));
    code_.write_moment({time.days, time.days}, to_);
    return true;
  }

  bool write(std::string_view text) {
    if (std::ranges::count(options_.missing, text) > 0) return write_missing();
    if (const std::optional<std::size_t> index = labels_.index_of(text)) return write_label(index);
    if (is_missing_mark(text)) return write_missing();
    if (code_.kind == Kind::category)
      return is_ascii(text) && trimmed(text) == text && !looks_like_number(text) && write_label(std::nullopt);
    const bool is_sure = code_.kind == Kind::date && !may_depend_on_order(text) && !is_number(text);
    const std::optional<Moment> moment = is_sure ? parse_date(text, true) : std::nullopt;
    if (moment) code_.write_moment(*moment, to_);
    return moment.has_value();
  }

  /// This gives the same result, or the same error, as a table would.
  void write_as_table(const std::variant<double, std::string_view, Cell::Time>& value) {
    Table::Column column{code_.name};
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      column.texts = {std::string(*text)};
    } else {
      column.values = {std::get<double>(value)};
    }
    const Table table = without_marks(Table({column}, {.source = "the cells"}), options_.missing);
    if (is_trials_) check_trials(options_, table);
    Oddities oddities;
    code_.encode_feature(table, to_, 0, oddities);
    is_unseen_ = oddities.unseen > 0;
  }

  const ColumnCode& code_;
  const EstimatorOptions& options_;
  LabelIndex labels_;
  std::size_t cell_;
  double* to_;
  bool is_trials_;
  /// The numbers that mark a missing cell.
  std::vector<double> marks_;
  bool is_unseen_ = false;
};

}  // namespace

Cell::Cell(std::chrono::year_month_day day) : value_(time_of(day)) {}

struct RowEncoder::State {
  Schema schema;
  std::size_t cells;
  std::vector<double> row{};
  std::vector<Feature> features{};
  bool met_unseen = false;
};

RowEncoder::RowEncoder(const Estimator& estimator, const std::vector<std::string>& names)
    : state_(std::make_unique<State>(State{Schema::of(estimator.model()), names.size()})) {
  std::vector<Table::Column> columns(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) columns[k].name = names[k];
  const Table heading(std::move(columns), {.source = "the list of names"});
  const Schema& schema = state_->schema;
  // This refuses names that lack a feature, or have one column for two.
  schema.inputs(heading);
  state_->row.assign(schema.encoder().width(), seal);
  const std::optional<std::string> trials = trials_column(schema.options());
  for (double* to = state_->row.data(); const ColumnCode& code : schema.encoder().features) {
    const Table::Column& column = heading.column(code.name);
    state_->features.emplace_back(code, schema.options(), &column - heading.columns().data(), to,
                                  trials && &heading.column(*trials) == &column);
    to += code.width();
  }
}

RowEncoder::RowEncoder(RowEncoder&&) noexcept = default;
RowEncoder& RowEncoder::operator=(RowEncoder&&) noexcept = default;
RowEncoder::~RowEncoder() = default;

Rows RowEncoder::operator()(std::span<const Cell> cells) {
  if (cells.size() != state_->cells)
    fail<ShapeError>("{} cell(s) were given for {} name(s)", cells.size(), state_->cells);
  state_->met_unseen = false;
  for (Feature& feature : state_->features) state_->met_unseen |= feature.encode(cells);
  return {state_->row, static_cast<int>(state_->row.size())};
}

bool RowEncoder::met_unseen_category() const { return state_->met_unseen; }

}  // namespace mixden
