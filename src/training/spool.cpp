#include "training/spool.hpp"

#include <algorithm>
#include <cstring>

#include "core/buffer.hpp"
#include "core/fail.hpp"
#include "data/window_order.hpp"

namespace mixden::detail {
namespace {

/// How much of the file is read at a time in a pass from start to end.
constexpr std::size_t pass_bytes = std::size_t{1} << 21U;

class SpooledRows final : public Dataset {
 public:
  SpooledRows(Spool spool, Share share, const FitOptions& options)
      : Dataset(share, options),
        spool_(std::move(spool)),
        is_training_(split().training_marks()),
        window_rows_(std::max<std::size_t>(1, options.shuffle_bytes / spool_.row_bytes())),
        pass_rows_(std::max<std::size_t>(1, pass_bytes / spool_.row_bytes())),
        order_(is_training_, window_rows_, options.shuffle ? std::optional(options.seed) : std::nullopt) {}

  // A batch may span windows, so its rows are copied together.
  void select_training(std::int64_t epoch, std::size_t first, std::size_t count, Selection& selection) override {
    const std::size_t width = spool_.row_cells();
    selection.clear();
    cells_.resize(count * width);
    for (std::size_t position = 0; position < count; ++position) {
      if (epoch != window_epoch_ || first + position - window_.first >= window_.slots.size())
        load_window(epoch, first + position);
      const std::size_t slot = window_.slots[first + position - window_.first];
      const std::size_t row = order_.row_at(window_, slot);
      if (!share().holds(row)) continue;
      std::copy_n(&window_cells_[slot * width], width, &cells_[selection.order.size() * width]);
      selection.add(selection.order.size(), position, row);
    }
    selection.feeds = feeds_ = spool_.view(cells_);
  }

  bool select_validation(std::size_t block, Selection& selection) override {
    const std::size_t first = block * pass_rows_;
    if (first >= share().total) return false;
    const std::size_t end = std::min(first + pass_rows_, share().total);
    selection.clear();
    for (std::size_t row = first, position = 0; row < end; ++row) {
      if (is_training_[row]) continue;
      if (share().holds(row)) selection.add(row - first, position, row);
      ++position;
    }
    cells_.resize((end - first) * spool_.row_cells());
    if (!selection.order.empty()) read_own(first, end, cells_.data());
    selection.feeds = feeds_ = spool_.view(cells_);
    return true;
  }

  void visit(const Visit& visit) override {
    for (std::size_t first = 0; first < share().count; first += pass_rows_) {
      const std::size_t count = std::min(pass_rows_, share().count - first);
      cells_.resize(count * spool_.row_cells());
      spool_.read(first, count, cells_.data());
      visit(spool_.view(cells_), share().first + first);
    }
  }

  std::size_t window_rows() const override { return window_rows_; }

 private:
  /// `to` has room for all rows from `first` to `end`, and gets those that this rank has.
  void read_own(std::size_t first, std::size_t end, double* to) const {
    const std::size_t from = std::max(first, share().first);
    end = std::min(end, share().first + share().count);
    if (from < end) spool_.read(from - share().first, end - from, to + (from - first) * spool_.row_cells());
  }

  void load_window(std::int64_t epoch, std::size_t position) {
    window_ = order_.window_at(epoch, position);
    window_epoch_ = epoch;
    const std::size_t rows = order_.piece_rows();
    // Growing later would hold two windows for a moment.
    window_cells_.reserve(window_rows_ * spool_.row_cells());
    window_cells_.resize(window_.pieces.size() * rows * spool_.row_cells());
    for (std::size_t k = 0; k < window_.pieces.size(); ++k)
      read_own(window_.pieces[k] * rows, (window_.pieces[k] + 1) * rows, &window_cells_[k * rows * spool_.row_cells()]);
  }

  Spool spool_;
  std::vector<bool> is_training_;
  std::size_t window_rows_;
  std::size_t pass_rows_;
  WindowOrder order_;
  WindowOrder::Window window_;
  std::int64_t window_epoch_ = -1;
  Spool::Cells window_cells_;
  Spool::Cells cells_;
  std::vector<Feed> feeds_;
};

}  // namespace

Spool::Spool(std::vector<Feed> first_block) : forms_(std::move(first_block)) {
  for (const Feed& feed : forms_) {
    offsets_.push_back(row_cells_);
    row_cells_ += (feed.table.width() * bytes_of(feed.table.dtype()) + sizeof(double) - 1) / sizeof(double);
  }
}

void Spool::append(std::span<const Feed> block) {
  const std::size_t count = block[0].table.rows();
  Cells cells(count * row_cells_);
  for (std::size_t k = 0; k < forms_.size(); ++k) {
    const Rows& table = block[k].table;
    if (table.width() != forms_[k].table.width() || table.dtype() != forms_[k].table.dtype())
      fail<ShapeError>("{} has another width or type from row {} on than in the first block", forms_[k].name, rows());
    with_type(table.dtype(), [&](auto value) {
      for (std::size_t row = 0; row < count; ++row) {
        auto* to = reinterpret_cast<std::byte*>(&cells[row * row_cells_ + offsets_[k]]);
        for (int column = 0; column < table.width(); ++column) {
          value = static_cast<decltype(value)>(table(row, column));
          std::memcpy(to + column * sizeof(value), &value, sizeof(value));
        }
      }
    });
  }
  file_.append({reinterpret_cast<const char*>(cells.data()), count * row_bytes()});
}

void Spool::read(std::size_t first, std::size_t count, double* to) const {
  file_.read(first * row_bytes(), count * row_bytes(), to);
}

std::vector<Feed> Spool::view(const Cells& cells) const {
  std::vector<Feed> feeds = forms_;
  for (std::size_t k = 0; k < feeds.size(); ++k) {
    Rows& table = feeds[k].table;
    table = with_type(table.dtype(), [&](auto value) {
      return Rows(reinterpret_cast<const decltype(value)*>(cells.empty() ? nullptr : &cells[offsets_[k]]),
                  cells.size() / row_cells_, table.width(), row_bytes() / sizeof(value), 1);
    });
  }
  return feeds;
}

std::unique_ptr<Dataset> spooled_rows(Spool spool, const FitOptions& options) {
  const Share share = Share::of(spool.rows(), options.cluster);
  if (share.total > options.shuffle_bytes / spool.row_bytes())
    return std::make_unique<SpooledRows>(std::move(spool), share, options);
  const auto cells = std::make_shared<Spool::Cells>(share.count * spool.row_cells());
  spool.read(0, share.count, cells->data());
  return std::make_unique<HeldRows>(spool.view(*cells), share, options, cells);
}

}  // namespace mixden::detail
