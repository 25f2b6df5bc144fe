#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mixden/predictions.hpp"

namespace mixden::cli {

/// Where a command's table goes. A file gets its name only in `finish`, so a failure leaves what was there.
class TableOutput {
 public:
  /// An empty path, or "-", is standard output. A name that ends in .parquet gets Parquet, and any other CSV, or with
  /// `is_json` JSON lines. Throws if the file cannot be written, is one of the inputs, or holds a model.
  TableOutput(const std::string& path, const std::vector<std::string>& inputs, bool is_json = false);

  void write(const Predictions& block);
  void finish();

 private:
  std::optional<PredictionWriter> file_;
  bool is_json_;
  bool is_first_ = true;
};

}  // namespace mixden::cli
