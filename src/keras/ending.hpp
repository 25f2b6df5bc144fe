#pragma once

#include <optional>
#include <string>

#include "keras/value.hpp"
#include "mixden/layout.hpp"

// How a network's outputs become a distribution.
namespace mixden::detail::keras {

/// A layer that gives a distribution, or its parameters. A layout or head takes its place.
struct FinalLayer {
  std::string label;
  /// The layout that its class calls for. Empty if there is none, or the class does not tell.
  std::string preset{};
  std::optional<int> components{};
};

/// Throws the DataError for such a layer that does not come last.
[[noreturn]] void refuse_as_input(const FinalLayer& layer);

/// What takes the network's outputs, if anything does. With a layout, the head is made from it.
struct Ending {
  const Head* head = nullptr;
  const Layout* layout = nullptr;
};

/// Throws DataError unless the ending can take the place of whatever distribution layer the outputs come from.
void check_final_layer(const Values& outputs, const Ending& ending);

/// The head's distribution of the outputs, joined in order.
Distribution distribution_of(const Values& outputs, const Ending& ending);

}  // namespace mixden::detail::keras
