#pragma once

#include <cstdint>

#include "mixden/callback.hpp"

namespace mixden::detail {

/// One line on how far a run has come. `within_epoch` is the share of the present epoch that is done.
std::string progress_bar(const Training& training, std::int64_t first_epoch, std::int64_t last_epoch,
                         double within_epoch);

}  // namespace mixden::detail
