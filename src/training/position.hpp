#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mixden/tracker.hpp"

namespace mixden::detail {

/// What a resumed run must share with the saved one, as JSON objects whose keys docs/format.md lists. A key that a
/// later release adds must be left out while it has the value that earlier releases implied.
struct RunIdentity {
  std::string data;
  std::string loss;
  std::string options;
};

/// Such as "other options (batch_size 16; now 8)", or nothing if the run is the same.
std::optional<std::string> difference(const RunIdentity& saved, const RunIdentity& present);

/// Where a run is, down to which callbacks have been told of the last event.
struct Position final : Module {
  static constexpr std::string_view no_event = "none";
  static constexpr std::string_view step_end = "step_end";
  static constexpr std::string_view epoch_end = "epoch_end";

  std::int64_t epoch = 0;
  std::int64_t step = 0;
  /// The number of batches done in the present epoch.
  std::int64_t batch = 0;
  /// The epoch at which this run began, and the one at which it is to end. Release 1.0.0 did not save the second.
  std::int64_t first_epoch = 0;
  std::int64_t last_epoch = 0;
  /// The sum of each series over the epoch's rows so far.
  std::vector<double> sums;
  double batch_loss = 0;
  /// The event that callbacks are being told of, and how many have been.
  std::string event{no_event};
  std::int64_t told = 0;
  bool finished = false;
  RunIdentity identity;

  void track(Tracker& tracker) override;
};

}  // namespace mixden::detail
