#pragma once

#include <optional>

#include "distributions/queries/monte_carlo.hpp"

// Queries about coordinates that depend on others in no closed form. One set of draws for each row serves them all.
// Every row uses the same noise, so an answer is repeatable and does not depend on the other rows.
namespace mixden::detail {

inline constexpr std::size_t summary_draws = 1024;

struct DrawSummary {
  /// One for each coordinate; empty for an angle.
  std::vector<Distribution> marginals;
  SampleMoments moments;
};

/// How a summary's draws are made: each traced sample is drawn `count` times, with its position as the key of its
/// noise. An ensemble has one sample for each member, so that no draw is made and dropped.
struct DrawPlan {
  std::vector<Tensor> samples;
  std::size_t count;
};

DrawPlan draw_plan(const Distribution& traced);
/// Whether draws are so slow that the moments come from the summary too, and not from `sample_moments`.
bool is_dear_to_draw(const Distribution& distribution);

/// Whether the marginal of a coordinate of the flattened event has no closed form.
bool needs_draws(const Distribution& distribution, int coordinate);
/// Whether some coordinate needs draws, and they can be made: the distribution is concrete, and has no batch shape.
bool uses_draws(const Distribution& distribution);

// The next three functions need a distribution that `uses_draws`.

Distribution drawn_marginal(const Distribution& distribution, int coordinate);
/// A distribution of the same shape whose coordinates are independent, each with its drawn marginal.
Distribution drawn_marginals(const Distribution& distribution);
/// For each row, the support of each coordinate, given one draw of the coordinates that it depends on.
std::vector<std::vector<Interval>> supports_of(const Distribution& distribution);

/// The marginal that a query about all coordinates uses. If any coordinate needs draws, all get their drawn marginals,
/// which is quicker.
Distribution marginal_as_scored(const Distribution& distribution, int coordinate);

/// The moments of a drawn marginal, or of a distribution whose draws are too dear for `sample_moments`; else nothing.
std::optional<SampleMoments> drawn_moments(const Distribution& distribution);

}  // namespace mixden::detail
