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

/// The default of EstimatorOptions::components: five, unless trial fits clearly prefer another number.
inline constexpr int enough_components = -1;

/// docs/tables.md says what becomes of each kind of column.
struct EstimatorOptions {
  /// The columns to predict. All other options may be left out.
  std::vector<std::string> targets{};
  /// If empty: every column that is not a target, ignored, a weight or censoring column, an identifier or free text,
  /// sorted by name.
  std::vector<std::string> features{};
  /// Columns that are not to be features. It has no effect if `features` are given.
  std::vector<std::string> ignore{};
  /// Features or targets whose numbers are codes. Columns of text need not be named.
  std::vector<std::string> categorical{};
  /// Further marks of a missing cell, such as "-999". They apply to every table that the estimator is given.
  std::vector<std::string> missing{};
  /// The family of the components: one name, or one for each target with commas between. docs/distributions.md lists
  /// the names. If it is empty, each target gets a family that suits its values; "auto" compares more families. A
  /// target of classes is always categorical.
  std::string family{};
  /// For the binomial family: a number, or the name of a column, which then is also a feature.
  std::string trials{};
  /// The number of the mixture's components. 0 compares several numbers, and takes the fewest that score about as well
  /// as the best. A lone categorical or Bernoulli target always gets 1.
  int components = enough_components;
  /// The widths of the hidden layers, the batch size and the highest learning rate. Each that is empty or 0 is chosen
  /// as docs/defaults.md says.
  std::vector<int> hidden{};
  int batch_size = 0;
  double learning_rate = 0;
  /// If not 0, there are no trial fits to choose the regularisation: there is one run of this length, which keeps its
  /// best epoch if rows are held out.
  int epochs = 0;
  /// The number of networks; 0 suits it to the table. With more than one, the model is an Ensemble.
  int ensemble = 0;
  /// The share of the rows that the last fit holds out. By default it is 0 if trial fits tune the model, and else
  /// follows the table's size.
  std::optional<double> validation_split{};
  /// Whether held-out rows are the last ones, and not a seeded random choice. In a table that is sorted by series, they
  /// are the last of each.
  bool validate_on_tail = false;
  /// A further share of the rows to hold out, on which conformal intervals and regions are calibrated.
  double conformal = 0;
  std::uint64_t seed = 0;
  /// A column with each row's weight in training, in validation, and in the scores of a table that has it.
  std::string weight{};
  /// The columns that say how targets are censored. Each list is empty, or has a column or "none" for each target. A
  /// column of `right_censored` is 1 where the true value is at least the recorded one, and one of `left_censored`
  /// where it is at most that. With `upper_bound`, the true value lies between the recorded one and that column's.
  std::vector<std::string> right_censored{};
  std::vector<std::string> left_censored{};
  std::vector<std::string> upper_bound{};
  /// Usual marks of a missing cell, such as "NA" or "null", that are to count as a label in columns of categories or
  /// classes.
  std::vector<std::string> not_missing{};
  /// In place of `dense_trunk`.
  Trunk trunk{};
  /// In place of `family`: one component of the mixture, over all targets.
  std::optional<Head> head{};
  /// A column that names each row's group, such as a patient. Every split and fold keeps a group on one side, so the
  /// intervals hold for new groups. The column is a feature only if `features` lists it.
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
  /// What the texts of an option are: the names of columns, the marks of missing cells, or the library's own words.
  enum class Texts { columns, marks, words };

  /// The name of the field, which is also its key in a saved file.
  std::string_view name;
  Field field;
  /// The section of the help, and the placeholder for the value there. An option without a section has no flag.
  std::string_view group{};
  std::string_view form{};
  std::string_view help{};
  /// The limits of each number in the field. An `int` may equal `most`, and a `double` must be below it.
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
  /// Whether 0, though below `least`, leaves the choice to the estimator.
  bool zero_is_automatic = false;
  Texts texts = Texts::columns;
  /// The flag, without its leading dashes. If empty, it is `name` with dashes for underscores.
  std::string_view flag{};
  /// The flag of an earlier option that cannot be given together with this one.
  std::string_view excludes{};
  bool is_saved = true;
};

std::span<const OptionDescription> describe_options();

/// The values that EstimatorOptions::family may have, for a help text.
std::string family_names();

}  // namespace mixden
