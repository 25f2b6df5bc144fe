#include <limits>

#include "mixden/estimator_options.hpp"

namespace mixden {

// A new option needs its field and a row here. A file that lacks it gets its default.
std::span<const OptionDescription> describe_options() {
  using Options = EstimatorOptions;
  using Texts = OptionDescription::Texts;
  constexpr double any = std::numeric_limits<int>::max();
  constexpr double tiny = std::numeric_limits<double>::min();
  constexpr bool or_automatic = true;
  // clang-format off
  static const std::vector<OptionDescription> table{
      {.name = "targets", .field = &Options::targets, .group = "Columns", .form = "COLS",
       .help = "The columns to predict (required)", .flag = "target"},
      {"features", &Options::features, "Columns", "COLS",
       "The columns to predict from; by default all others, but identifiers and free text"},
      // Not saved, since the saved `features` already leave these columns out.
      {.name = "ignore", .field = &Options::ignore, .group = "Columns", .form = "COLS",
       .help = "Columns to leave out, in place of --features", .excludes = "features", .is_saved = false},
      {"categorical", &Options::categorical, "Columns", "COLS", "Features or targets whose numbers are codes"},
      // It has no flag of its own: the table reader's --missing sets it.
      {.name = "missing", .field = &Options::missing, .texts = Texts::marks},
      {.name = "not_missing", .field = &Options::not_missing, .group = "Columns", .form = "MARKS",
       .help = "Marks such as NA that are a category or a class", .texts = Texts::marks},
      {"weight", &Options::weight, "Columns", "COL", "Each row's weight"},
      {"right_censored", &Options::right_censored, "Columns", "COLS",
       "For each target: the column that is 1 where the true value is higher, or none"},
      {"left_censored", &Options::left_censored, "Columns", "COLS", "Likewise, where it is lower"},
      {"upper_bound", &Options::upper_bound, "Columns", "COLS",
       "For each target: the column of its upper bounds, or none"},
      {"exposure", &Options::exposure, "Columns", "COL", "What the expected count or amount is proportional to"},
      {"group", &Options::group, "Columns", "COL", "Rows that agree in it stay together in every split and fold"},
      {"time", &Options::time, "Columns", "COL", "Every split and fold holds out the latest rows by it"},

      {.name = "family", .field = &Options::family, .group = "Model", .form = "NAMES",
       .help = "One for all targets, or one for each; by default it suits the values, and auto compares more", .texts = Texts::words},
      {"trials", &Options::trials, "Model", "N|COL", "For the binomial family"},
      {"components", &Options::components, "Model", "K|auto",
       "How many the mixture has; by default 5, or what the data reward; auto seeks the fewest", 1, 10'000, or_automatic},
      {.name = "joint", .field = &Options::joint, .group = "Model", .form = "NAME",
       .help = "For several targets: mixture, autoregressive or flow; by default they are compared", .texts = Texts::words},
      {"bounds", &Options::bounds, "Model", "COL=LOW:HIGH", "The limits of targets; either end may be left out"},
      {"hidden", &Options::hidden, "Model", "WIDTHS", "Such as 64,64; by default they follow the table's size", 1, 16'384},
      {"ensemble", &Options::ensemble, "Model", "M", "How many networks to train and mix; by default it follows the table", 1, 100, or_automatic},

      {"epochs", &Options::epochs, "Training", "N",
       "Make one run of this length, without tuning, and keep its best epoch", 1, any, or_automatic},
      {"batch_size", &Options::batch_size, "Training", "N", "By default it follows the table's size", 1, any, or_automatic},
      {.name = "learning_rate", .field = &Options::learning_rate, .group = "Training", .form = "R",
       .help = "The highest of the run; by default it follows the widths", .least = tiny, .zero_is_automatic = true},
      {"validation_split", &Options::validation_split, "Training", "F",
       "The share of the rows that the last fit holds out", 0, 1},
      {"validate_on_tail", &Options::validate_on_tail, "Training", "", "Hold out the last rows, as a time series needs"},
      {"conformal", &Options::conformal, "Training", "F",
       "A further share, to calibrate conformal intervals and regions on", 0, 1},
      {"seed", &Options::seed, "Training", "S", "The same seed gives the same result (default 0)"},
  };
  // clang-format on
  return table;
}

}  // namespace mixden
