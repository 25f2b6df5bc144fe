#pragma once

#include <optional>
#include <string>

#include "estimator/examples.hpp"
#include "mixden/estimator.hpp"
#include "mixden/heads.hpp"

// The families that an estimator can be asked for by name.
namespace mixden::detail {

inline constexpr std::string_view automatic_family = "auto";

/// For a help text.
std::string family_names();

/// Throws ArgumentError for an unknown family, or one that does not suit the other options.
void check_family(const EstimatorOptions& options);

/// Gives the targets of classes the categorical family. Throws ArgumentError if the options name another for them.
void suit_family(EstimatorOptions& options, const Encoder& encoder);

/// Whether the targets have different families, so that each needs units of its own.
inline bool is_mixed(std::string_view family) { return family.find(',') != std::string_view::npos; }

/// The column that holds a binomial's trials, unless they are a number or there are none.
std::optional<std::string> trials_column(const EstimatorOptions& options);

/// These throw DataError, with the place, for a value that the family cannot have.
void check_trials(const EstimatorOptions& options, const Table& table);
/// `values` has the targets, and NaN for any that was not observed.
void check_targets(const EstimatorOptions& options, const Table& table, const Rows& values);

/// The families worth comparing for these targets, the usual one first.
std::vector<std::string> families_for(const Examples& examples);

/// One component of the mixture over all targets. `features` is the model's input. Each head for a run of targets
/// passes through `adjust`.
Head component_head(const EstimatorOptions& options, const Tensor& features, const Examples& examples,
                    const std::function<Head(const Head&, int first_target, int targets)>& adjust);

}  // namespace mixden::detail
