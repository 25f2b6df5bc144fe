#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "mixden/heads.hpp"
#include "mixden/trunk.hpp"

namespace mixden {

/// Five, unless trial fits show that the data reward another number.
inline constexpr int enough_components = -1;

/// docs/tables.md says what becomes of each kind of column.
struct EstimatorOptions {
  /// The columns to predict. All other options may be left out.
  std::vector<std::string> targets{};
  /// If empty: every column that is not a target, ignored, a weight or censoring column, an identifier or free text,
  /// sorted by name.
  std::vector<std::string> features{};
  /// It has no effect if `features` are given.
  std::vector<std::string> ignore{};
  /// Features or targets whose numbers are codes. Columns of text need not be named.
  std::vector<std::string> categorical{};
  /// What marks a missing cell besides the usual, such as "-999", in every table that the estimator is given.
  std::vector<std::string> missing{};
  /// If empty, one that suits each target's values; "auto" compares more. docs/distributions.md lists the names. With
  /// commas between them, there is one for each target. A target of classes is always categorical.
  std::string family{};
  /// For the binomial family: a number, or the name of a column, which then is also a feature.
  std::string trials{};
  /// 0 compares several numbers, and takes the fewest that serve. A lone categorical or Bernoulli target always gets 1.
  int components = enough_components;
  /// If empty, or 0, these are chosen as docs/defaults.md says.
  std::vector<int> hidden{};
  int batch_size = 0;
  double learning_rate = 0;
  /// If not 0, there are no trial fits to choose the regularisation: there is one run of this length, which keeps its
  /// best epoch if rows are held out.
  int epochs = 0;
  /// The number of networks; 0 suits it to the table. With more than one, the model is an Ensemble.
  int ensemble = 0;
  /// The share of the rows that the last fit holds out. By default none where trial fits can tell as much.
  std::optional<double> validation_split{};
  /// Whether held-out rows are the last ones, and not a seeded random choice. In a table that is sorted by series, they
  /// are the last of each.
  bool validate_on_tail = false;
  /// A further share to hold out, and to calibrate conformal intervals and regions on.
  double conformal = 0;
  std::uint64_t seed = 0;
  /// A column with each row's weight in training, in validation, and in the scores of a table that has it.
  std::string weight{};
  /// Each is empty, or has a column or "none" for each target. The first two hold 1 where the true value is at least,
  /// or at most, the recorded one. With the third, it lies between the recorded value and this one.
  std::vector<std::string> right_censored{};
  std::vector<std::string> left_censored{};
  std::vector<std::string> upper_bound{};
  /// Usual marks of a missing cell, such as "NA" or "null", that are a category or a class in columns of those.
  std::vector<std::string> not_missing{};
  /// In place of `dense_trunk`.
  Trunk trunk{};
  /// In place of `family`: one component of the mixture, over all targets.
  std::optional<Head> head{};
  /// A column whose rows belong together where they agree, such as a patient. No split or fold parts them, so the
  /// intervals hold for new groups. It is no feature unless `features` lists it.
  std::string group{};
  /// A column of dates or numbers. Every split and fold holds out the latest rows, so the intervals hold for later
  /// ones.
  std::string time{};
  /// Such as "share=0:1" or "price=0:": the limits of a target, outside which nothing is predicted.
  std::vector<std::string> bounds{};
  /// A column that the expected count or amount is proportional to, such as the years that a policy ran.
  std::string exposure{};
  /// How several targets depend on each other: "mixture", "autoregressive" or "flow". If empty it is a mixture, unless
  /// `family` is left open too and trial fits show that another is clearly better.
  std::string joint{};
};

/// Throws ArgumentError for options that no table could suit.
void validate(const EstimatorOptions& options);

/// One field of EstimatorOptions, for a program that offers them to its users. The tool's flags and their help, the
/// saved form, the checks of limits and Python's binding all follow from these.
struct OptionDescription {
  template <class... T>
  using MemberOf = std::variant<T EstimatorOptions::*...>;
  using Field = MemberOf<bool, int, std::uint64_t, double, std::optional<double>, std::string, std::vector<int>,
                         std::vector<std::string>>;
  /// What its texts are: the names of columns, the marks of missing cells, or the library's own words.
  enum class Texts { columns, marks, words };

  /// That of the field.
  std::string_view name;
  Field field;
  /// Its section of the help, and what stands there for its value. Without a section, it has no flag.
  std::string_view group{};
  std::string_view form{};
  std::string_view help{};
  /// Of each number. A whole number may equal `most`, and any other must be below it.
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
  /// Whether 0, though below `least`, leaves the choice to the estimator.
  bool zero_is_automatic = false;
  Texts texts = Texts::columns;
  /// Without dashes in front. If empty, the name with dashes for underscores.
  std::string_view flag{};
  /// The flag of an earlier option that it cannot go with.
  std::string_view excludes{};
  bool is_saved = true;
};

std::span<const OptionDescription> describe_options();

/// What `family` may be, for a help text.
std::string family_names();

}  // namespace mixden
