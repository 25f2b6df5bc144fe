#pragma once

#include "mixden/estimator.hpp"

namespace mixden::detail {

/// The outcome of a search.
struct Choices {
  Candidate chosen;
  /// All candidates, in the order in which they were tried.
  std::vector<Candidate> compared{};
};

/// Whether two candidates have the same settings, whatever their scores and widenings.
bool is_same(const Candidate& a, const Candidate& b);

/// Stores the choices in the model, so that a resumed run need not search again.
void attach_choices(Model& model, const Choices& choices);
/// Absent for a model that no estimator built.
std::optional<Choices> attached_choices(const Model& model);

}  // namespace mixden::detail
