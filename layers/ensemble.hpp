#pragma once

#include "mixden/ensemble.hpp"

namespace mixden::detail {

inline constexpr std::string_view ensemble_kind = "ensemble";

/// The members' own distributions within what an ensemble predicts.
inline std::vector<Distribution> member_distributions(const Distribution& mixture) {
  return {mixture.parts().begin() + 1, mixture.parts().end()};
}

}  // namespace mixden::detail
