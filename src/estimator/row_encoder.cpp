#include "mixden/row_encoder.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/cell_reader.hpp"
#include "data/cells.hpp"
#include "data/label_index.hpp"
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
  const auto days = static_cast<double>(std::chrono::sys_days(day).time_since_epoch().count());
  return {days, days};
}

/// A number in its shortest form, without allocation.
class Spelling {
 public:
  // Adding 0 turns −0 into 0.
  template <class T>
  explicit Spelling(T number) {
    size_ = fmt::format_to_n(digits_.data(), digits_.size(), "{}", number + T{0}).size;
  }

  std::string_view text() const { return {digits_.data(), size_}; }

 private:
  std::array<char, 32> digits_{};
  std::size_t size_ = 0;
};

/// Encodes one feature's cell into its place in the input. A cell that is not plain enough to be encoded directly goes
/// through a table of one row, so that it gets the same result or error as in any table.
class FeatureEncoder {
 public:
  FeatureEncoder(const ColumnCode& code, const Schema& schema, std::size_t cell, double* to, std::optional<Size> size)
      : code_(code), schema_(schema), labels_(code), cell_(cell), to_(to), size_(std::move(size)) {
    for (const std::string& mark : schema.options().missing)
      marks_.push_back(number_of_mark(mark, schema.encoder().told.decimal));
  }

  /// Returns whether the cell was an unseen category.
  bool encode(std::span<const Cell> cells) {
    is_unseen_ = false;
    std::visit([this](auto value) { this->write(value); }, cells[cell_].value());
    return is_unseen_;
  }

 private:
  bool is_category() const { return code_.kind == Kind::category; }

  void write_missing() {
    if (is_category()) return code_.write_category(labels_.index_of(""), to_);
    std::isnan(code_.fill) ? write_as_table({code_.name, {NAN}}) : code_.write_gap(to_);
  }

  void write_label(std::optional<std::size_t> index) {
    is_unseen_ = !index;
    code_.write_category(index, to_);
  }

  bool is_marked(double number) const {
    return std::isnan(number) || std::ranges::any_of(marks_, [&](double mark) { return holds_mark(number, mark); });
  }

  void write(double number) {
    if (is_marked(number)) return write_missing();
    if (is_category()) {
      if (const std::optional<std::size_t> index = labels_.index_of(Spelling(number).text())) return write_label(index);
      const auto [first, end] = labels_.indices_of(number);
      if (first == end) return write_label(std::nullopt);
      if (std::next(first) == end) return write_label(first->second);
    }
    if (code_.kind == Kind::number && !std::isinf(number) && (!size_ || size_->domain.contains(number)))
      return code_.write_number(number, to_);
    write_as_table({code_.name, {number}});
  }

  void write(float number) {
    const double wide = number;
    write(is_category() ? parse_number(Spelling(number).text(), '.').value_or(wide) : wide);
  }

  /// A code too long for float64 goes by its digits.
  template <std::integral T>
  void write(T number) {
    const auto rounded = static_cast<double>(number);
    if (!is_category() || std::abs(rounded) < first_inexact || is_marked(rounded)) return write(rounded);
    write_label(labels_.index_of(Spelling(number).text()));
  }

  void write(bool is_true) {
    for (const auto& [no, yes] : {std::pair{"false", "true"}, {"False", "True"}, {"FALSE", "TRUE"}}) {
      if (const std::optional<std::size_t> index = labels_.index_of(is_true ? yes : no)) return write_label(index);
    }
    write(is_true ? 1.0 : 0.0);
  }

  void write(Cell::Time time) {
    if (code_.kind != Kind::date)
      fail<DataError>("\"{}\" was given a date, but holds {}", printable(code_.name), code_.describe(false));
    write(Moment{time.local, time.universal, time.has_zone});
  }

  void write(const Moment& moment) {
    if (code_.lacks_clock_for(moment)) fail<DataError>("the cell of \"{}\" {}", printable(code_.name), no_clock_cause);
    code_.write_moment(moment, to_);
  }

  void write(std::string_view text) {
    if (std::ranges::count(schema_.options().missing, text) > 0) return write_missing();
    if (const std::optional<std::size_t> index = labels_.index_of(text)) return write_label(index);
    if (is_missing_mark(text)) return write_missing();
    if (is_category() && is_ascii(text) && trimmed(text) == text && !looks_like_number(text))
      return write_label(std::nullopt);
    if (code_.kind == Kind::date && !may_depend_on_order(text) && !is_number(text)) {
      if (const std::optional<Moment> moment = parse_date(text, true)) return write(*moment);
    }
    const char told = schema_.encoder().told.decimal;
    const char decimal = told != 0 ? told : decimal_mark_of(text) == ',' ? ',' : '.';
    Table::Column column{code_.name};
    CellReader({decimal, told != 0}, {}).add(text, column);
    write_as_table(std::move(column), decimal);
  }

  void write_as_table(Table::Column column, char decimal = 0) {
    Table::Origin origin{.source = "the cells", .told = schema_.encoder().told, .decimal = decimal};
    const Table table = without_marks(Table({std::move(column)}, std::move(origin)), schema_.options().missing);
    if (size_) check_size(*size_, table);
    Oddities oddities;
    code_.encode_feature(table, to_, 0, oddities);
    is_unseen_ = oddities.unseen > 0;
  }

  const ColumnCode& code_;
  const Schema& schema_;
  LabelIndex labels_;
  std::size_t cell_;
  double* to_;
  std::optional<Size> size_;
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
  std::vector<FeatureEncoder> features{};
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
  for (double* to = state_->row.data(); const ColumnCode& code : schema.encoder().features) {
    const Table::Column& column = heading.column(code.name);
    std::optional<Size> size;
    for (const Size& each : sizes_of(schema.options())) size = &heading.column(each.column) == &column ? each : size;
    state_->features.emplace_back(code, schema, &column - heading.columns().data(), to, size);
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
  for (FeatureEncoder& feature : state_->features) state_->met_unseen |= feature.encode(cells);
  return {state_->row, static_cast<int>(state_->row.size())};
}

bool RowEncoder::met_unseen_category() const { return state_->met_unseen; }

}  // namespace mixden
