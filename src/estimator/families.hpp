#pragma once

#include <optional>
#include <string>

#include "estimator/family_table.hpp"
#include "estimator/target_facts.hpp"

// What an estimator's options say of its families.
namespace mixden::detail {

inline constexpr std::string_view automatic_family = "auto";
inline constexpr std::string_view usual_family = "normal";
inline constexpr int usual_components = 5;
/// Whether the option `family` leaves the choice to the estimator.
inline bool is_open(std::string_view family) { return family.empty() || family == automatic_family; }
/// What a candidate calls a head of the user's own.
inline constexpr std::string_view own_family = "own";

/// The name of one target's family, with its prefix for extra zeros taken apart.
struct FamilyChoice {
  std::string name;
  const Family* family = nullptr;
  Head (*with_zeros)(const Head&) = nullptr;
  /// Whether values that many rows share get point masses.
  bool has_masses = false;
};

/// The target's point masses, and 0 if that occurs and lies outside the family's support. With an exposure only 0 is
/// kept, since any other value moves with the exposure.
std::vector<double> masses_for(const TargetFacts::Target& target, const Family& family, bool is_exposed);

/// The family of each target. Throws ArgumentError for an unknown name.
std::vector<FamilyChoice> family_choices(const EstimatorOptions& options);

/// `options.components`, or 1 if a mixture of this family is only another member of it.
int components_for(EstimatorOptions options, const std::string& family);

/// Throws ArgumentError for an unknown family, or one that does not suit the other options.
void check_family(const EstimatorOptions& options);

/// Gives the targets of classes the categorical family. Throws ArgumentError if the options name another for them.
void suit_family(EstimatorOptions& options, const Encoder& encoder);

/// Whether the targets have different families, so that each needs units of its own.
inline bool is_mixed(std::string_view family) { return family.find(',') != std::string_view::npos; }

/// The option `trials` as a number, or as the name of a column. At most one of the two is present.
std::optional<double> trials_number(const EstimatorOptions& options);
std::optional<std::string> trials_column(const EstimatorOptions& options);

/// This family for the targets of numbers, and the categorical for those of classes.
std::string family_for_numbers(std::string_view name, const TargetFacts& facts);

/// The families worth comparing for these options and targets, the likeliest first.
std::vector<std::string> families_for(const EstimatorOptions& options, const TargetFacts& facts);

}  // namespace mixden::detail
