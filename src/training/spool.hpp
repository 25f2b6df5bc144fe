#pragma once

#include "data/scratch_file.hpp"
#include "training/dataset.hpp"

namespace mixden::detail {

/// Rows copied to a temporary file, with all tables of a row side by side.
class Spool {
 public:
  /// Later blocks must have tables of the same widths and types. The names must outlive the spool.
  explicit Spool(std::vector<Feed> first_block);

  void append(std::span<const Feed> block);
  std::size_t rows() const { return file_.size() / row_bytes(); }

  /// Float64 cells keep every table aligned.
  using Cells = std::vector<double>;
  std::size_t row_cells() const { return row_cells_; }
  std::size_t row_bytes() const { return row_cells_ * sizeof(double); }
  void read(std::size_t first, std::size_t count, double* to) const;
  /// Views of each table within rows that `read` has filled.
  std::vector<Feed> view(const Cells& cells) const;

 private:
  std::vector<Feed> forms_;
  std::vector<std::size_t> offsets_;
  std::size_t row_cells_ = 0;
  ScratchFile file_;
};

/// If all ranks' rows together fit in `options.shuffle_bytes`, they train just as tables in memory do.
std::unique_ptr<Dataset> spooled_rows(Spool spool, const FitOptions& options);

}  // namespace mixden::detail
