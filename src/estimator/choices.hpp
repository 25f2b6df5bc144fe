#pragma once

#include "mixden/estimator.hpp"

namespace mixden::detail {

/// The outcome of a search.
struct Choices {
  Candidate chosen;
  /// In the order in which they were tried.
  std::vector<Candidate> compared{};
};

/// Whether they have the same settings, whatever their scores.
bool is_same(const Candidate& a, const Candidate& b);

/// They travel inside the model, so that a resumed run need not search again.
void attach_choices(Model& model, const Choices& choices);
/// Absent for a model that no estimator built.
std::optional<Choices> attached_choices(const Model& model);

}  // namespace mixden::detail
