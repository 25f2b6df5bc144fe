#include "estimator/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/fail.hpp"
#include "estimator/families.hpp"
#include "estimator/joints.hpp"
#include "estimator/recipe.hpp"
#include "estimator/row_statistics.hpp"
#include "estimator/trial_fits.hpp"
#include "mixden/families.hpp"

namespace mixden::detail {
namespace {

/// A greedy search. Each step compares some variants of the best settings so far by trial fits, and keeps the winner.
class Search {
 public:
  Search(const TrainingTable& table, const EstimatorRun& run)
      : fits_(table, run.threads),
        notices_(run.notify, run.progress),
        start_(first_candidate(fits_.options(), table.study().facts, fits_.rows())),
        best_{start_},
        is_small_(table.study().independent_rows < 100) {
    if (fits_.folds() == 0) return;
    for (const TargetFacts::Target& target : table.study().facts.targets) {
      const std::vector<double>& values = target.profile.values;
      if (!values.empty()) ignorant_nll_ += Normal(0.0, Scaling::of(values).stddev[0]).entropy().item();
    }
    // A search makes up to three and a half full runs on each fold, and may take about two fifths of the work.
    const double affordable = 0.4 * work_allowed(fits_.options(), fits_.rows()) / (3.5 * fits_.work_of(start_));
    folds_ =
        static_cast<std::size_t>(std::clamp<double>(std::round(affordable), 1, static_cast<double>(fits_.folds())));
  }

  TrialFits& fits() { return fits_; }
  const Candidate& best() const { return best_.settings; }

  /// Chooses the length of the run, the decay and the dropout. Short runs are cheap and suit noisy tables, so it starts
  /// with those, and goes on while a longer run is better.
  void regularise() {
    const Candidate brief = pick({with(10, 16), with(10, 4), with(10, 0.5)});
    const double decay = brief.decay == 16 ? pick({with(10, 64), brief}).decay : brief.decay;
    // A longer run has more time to overfit.
    const Candidate middle = pick({best(), with(3, std::clamp(4 * decay, 4.0, 64.0)), with(3, decay)});
    if (middle.epochs == brief.epochs) {
      pick({with(30, decay), middle});
    } else if (middle.decay > 4) {
      pick({middle, with(1, middle.decay)});
    } else if (middle.decay == 4) {
      pick({middle, with(1, 4), with(1, 0.5, 0.05)});
    } else {
      lengthen(middle);
    }
  }

  /// For several targets, tries more decay or another dropout, and then a mixture with a shortcut.
  void refine_several(bool may_take_shortcut) {
    Candidate other = best();
    if (other.decay < 1) {
      other.decay = 2;
    } else {
      other.dropout = other.dropout > 0 ? 0 : 0.02;
    }
    pick({best(), other});
    if (!may_take_shortcut) return;
    // Where the targets follow features closely, as parameters follow their readings, hidden layers only add error.
    std::vector candidates{best()};
    for (const int divisor : {10, 3}) {
      Candidate& each = candidates.emplace_back(with(divisor, 4));
      each.joint = mixture_joint;
      each.shortcut = true;
    }
    pick(candidates);
  }

  /// A run of a third of the usual length tells the families apart. On few rows it can overfit, and a family that can
  /// be sharp suffers most from that, so each family also gets a brief run with strong decay, and its better run
  /// counts.
  void choose_family(const std::vector<std::string>& families) {
    EstimatorOptions usual = fits_.options();
    usual.epochs = 0;
    const int full = full_epochs(usual, fits_.rows());
    std::vector<Candidate> longer, brief;
    for (const std::string& family : families) {
      best_.settings.family = family;
      longer.emplace_back(best()).epochs = std::min(start_.epochs, (full + 2) / 3);
      brief.emplace_back(with(10, 16)).epochs = std::min(start_.epochs, (full + 9) / 10);
    }
    // Tried together, they keep more threads busy.
    std::vector all = longer;
    all.insert(all.end(), brief.begin(), brief.end());
    try_all(all);
    std::vector<Candidate> better(families.size());
    for (std::size_t k = 0; k < families.size(); ++k) better[k] = lowest_of({longer[k], brief[k]}).settings;
    best_ = result_of(longer[first_as_good(better)]);
  }

  /// A mixture answers every query exactly and quickly, so another joint must be better by a margin too.
  void choose_joint(const std::vector<std::string>& joints) {
    best_.settings = with(5, 1.5);
    choose(&Candidate::joint, joints, 0.03);
  }

  void choose_fewest_components() { climb_components({1, 2, 3, 5}, {8, 12, 20, 32}); }

  /// Compares other numbers of components on shorter runs, and confirms a change at the chosen length. An ensemble has
  /// components to spare, so fewer are tried only for many targets, where each component has many outputs.
  void choose_enough_components() {
    const Tried chosen = best_;
    const bool has_one_target = fits_.options().targets.size() == 1;
    const bool has_many_targets = fits_.options().targets.size() > 2;
    best_.settings.epochs = std::min(best().epochs, with(has_one_target ? 10 : 3, 0).epochs);
    climb_components(has_many_targets ? std::vector{2, usual_components} : std::vector{usual_components}, {12, 30},
                     0.05);
    const int components = best().components;
    best_ = chosen;
    if (components == best().components) return;
    Candidate other = best();
    other.components = components;
    pick({other, best()});
  }

  /// The widening for an ensemble of the best settings, from as many folds as a fifth of the work pays for.
  double widening(int members) {
    notices_.begin("Trying the chosen settings as an ensemble");
    const double affordable = 0.2 * work_allowed(fits_.options(), fits_.rows()) / (2 * fits_.work_of(best()));
    const double folds = std::clamp(affordable, static_cast<double>(folds_), static_cast<double>(fits_.folds()));
    return fits_.widening(best(), members, static_cast<std::size_t>(folds));
  }

  Choices choices() const {
    if (!fits_.failure().empty() && !std::isfinite(best_.settings.nll)) throw NumericError(fits_.failure());
    Choices result{best_.settings};
    for (const Tried& each : tried_)
      result.compared.emplace_back(each.settings).nll_error = difference_error(each.losses, best_.losses);
    return result;
  }

 private:
  /// The best settings so far, with this decay and dropout, and a run of the full length over `divisor`.
  Candidate with(int divisor, double decay, std::optional<double> dropout = {}) const {
    Candidate candidate = best_.settings;
    // Dropout blurs the sharp parts of a joint shape.
    candidate.dropout = dropout.value_or(fits_.options().targets.size() > 1 ? 0 : 0.01);
    candidate.decay = decay;
    candidate.epochs = (start_.epochs + divisor - 1) / divisor;
    return candidate;
  }

  /// Tries each value of one setting, and takes the first that is not clearly worse than the best.
  template <class T>
  void choose(T Candidate::* setting, const std::vector<T>& values, double margin = 0) {
    std::vector<Candidate> candidates(values.size(), best());
    for (std::size_t k = 0; k < values.size(); ++k) candidates[k].*setting = values[k];
    best_ = result_of(candidates[first_as_good(candidates, margin)]);
  }

  /// The index of the first candidate that is not clearly worse than the best of them.
  std::size_t first_as_good(const std::vector<Candidate>& candidates, double margin = 0) {
    const Tried& lowest = lowest_of(candidates);
    const auto is_as_good = [&](const Candidate& each) {
      const Tried& tried = result_of(each);
      return tried.settings.nll <=
             lowest.settings.nll + std::max(margin, 2 * difference_error(tried.losses, lowest.losses));
    };
    return std::ranges::find_if(candidates, is_as_good) - candidates.begin();
  }

  const Tried& lowest_of(const std::vector<Candidate>& candidates) {
    try_all(candidates);
    return result_of(
        std::ranges::min(candidates, {}, [&](const Candidate& each) { return result_of(each).settings.nll; }));
  }

  /// Compares these numbers, and then more for as long as the most are best.
  void climb_components(std::vector<int> numbers, const std::vector<int>& more, double margin = 0) {
    choose(&Candidate::components, numbers);
    for (const int next : more) {
      if (best().components != numbers.back()) return;
      numbers = {numbers.back(), next};
      choose(&Candidate::components, numbers, margin);
    }
  }

  /// Tries runs of the full length, after one of a third of it did best with little decay.
  void lengthen(const Candidate& middle) {
    // Where the features leave little noise, even slight dropout costs, and an ensemble gains most from its absence.
    const auto is_free_as_good = [&](const Tried& other) {
      best_ = result_of(with(1, 0.3, 0));
      return best().nll <
             other.settings.nll + 0.02 + (is_small_ ? 0 : 2 * difference_error(best_.losses, other.losses));
    };
    if (ignorant_nll_ - middle.nll > 2.5 && is_free_as_good(result_of(middle))) return;
    const Tried& usual = result_of(with(1, 0.5));
    const double gain = middle.nll - usual.settings.nll;
    if (gain > 0.2 && is_free_as_good(usual)) return;
    const bool overfits = usual.settings.widening > 1.2 || gain < 0;
    overfits ? pick({middle, with(1, 4), with(1, 0.5, 0.05), usual.settings}) : pick({middle, usual.settings});
  }

  /// The best of candidates that are listed from the most regularised to the least. A longer run must earn its time,
  /// and on few rows a freer network must win by more than chance would give.
  Candidate pick(const std::vector<Candidate>& candidates) {
    try_all(candidates);
    const Tried* best = &result_of(candidates[0]);
    for (const Candidate& candidate : candidates) {
      const Tried& tried = result_of(candidate);
      const double margin = is_small_                                  ? difference_error(tried.losses, best->losses)
                            : candidate.epochs > best->settings.epochs ? 0.002
                                                                       : 0;
      if (tried.settings.nll < best->settings.nll - margin) best = &tried;
    }
    best_ = *best;
    return best_.settings;
  }

  auto find(const Candidate& wanted) const {
    return std::ranges::find_if(tried_, [&](const Tried& each) { return is_same(each.settings, wanted); });
  }

  const Tried& result_of(const Candidate& candidate) {
    try_all({candidate});
    return *find(candidate);
  }

  void try_all(std::vector<Candidate> candidates) {
    std::erase_if(candidates, [&](const Candidate& each) { return find(each) != tried_.end(); });
    if (candidates.empty()) return;
    notices_.begin(fmt::format("Trying {} {}setting{}", candidates.size(), tried_.empty() ? "" : "more ",
                               candidates.size() > 1 ? "s" : ""));
    for (Tried& result : fits_.compare(candidates, folds_)) {
      if (find(result.settings) == tried_.end()) tried_.push_back(std::move(result));
    }
  }

  TrialFits fits_;
  Notices notices_;
  Candidate start_;
  Tried best_;
  bool is_small_;
  /// The NLL of a normal for each target that ignores the features.
  double ignorant_nll_ = 0;
  std::size_t folds_ = 0;
  std::deque<Tried> tried_;
};

/// Whether some target has few distinct values. More components would then gain by spikes on tied values, and predict
/// no better.
bool is_on_a_grid(const TargetFacts& facts) {
  return std::ranges::any_of(facts.targets, [](const TargetFacts::Target& target) {
    const std::vector<double> values = target.values_but(target.masses());
    return 10 * count_distinct(values) < values.size() && count_distinct(values) < 300;
  });
}

/// The size of the ensemble that the remaining work pays for. It is even, which keeps two cores busy.
int members_for(const TrainingTable& table, const Candidate& settings, double work_done) {
  if (table.options().ensemble != 0) return table.options().ensemble;
  const EstimatorOptions sized = sized_for(table.options(), table.rows());
  const double each = work_of({sized, table.schema().encoder(), table.study(), settings, table.counts()}, table.rows());
  const double pairs = std::round((work_allowed(table.options(), table.rows()) - work_done) / each / 2);
  if (!is_tuned(sized, table.rows())) return 2 * static_cast<int>(std::clamp(pairs, 1.0, 2.0));
  // Networks differ most on a joint shape, so an ensemble gains most there.
  const double fewest = sized.targets.size() > 1 && each < 8 ? 4 : each < 0.5 ? 3 : 2;
  return 2 * static_cast<int>(std::clamp(pairs, fewest, 4.0));
}

}  // namespace

Decision search(const TrainingTable& table, const EstimatorRun& run) {
  const EstimatorOptions& options = table.options();
  const Candidate start = first_candidate(sized_for(options, table.rows()), table.study().facts, table.rows());
  const std::vector<std::string> families = families_for(options, table.study().facts);
  const bool compares_components = components_for(options, start.family) == 0;
  const bool tunes = is_tuned(options, table.rows());
  if (!tunes && families.size() == 1 && !compares_components) return {{start}, members_for(table, start, 0)};

  Search search(table, run);
  if (search.fits().folds() == 0) {
    if (options.family == automatic_family || compares_components)
      fail<DataError>("{} rows are too few to compare models on; it takes {} that are independent", table.rows(),
                      fewest_to_tune);
    return {{start}, members_for(table, start, 0)};
  }
  if (families.size() > 1) search.choose_family(families);
  const std::vector<std::string> joints = joints_for(options, search.best().family, table.study().facts);
  if (tunes && joints.size() > 1) search.choose_joint(joints);
  if (tunes) search.regularise();
  if (tunes && options.targets.size() > 1)
    search.refine_several(joints[0] == mixture_joint && !options.trunk && !table.study().numbers.empty());
  if (search.best().joint != flow_joint && compares_components) search.choose_fewest_components();
  if (search.best().joint != flow_joint && tunes && components_for(options, start.family) == enough_components &&
      !is_on_a_grid(table.study().facts))
    search.choose_enough_components();
  Choices choices = search.choices();
  Candidate& chosen = choices.chosen;
  if (!tunes) {
    chosen.epochs = start.epochs;
    return {choices, members_for(table, chosen, 0)};
  }
  // The folds may be cut from a sample, whose epochs are shorter.
  const double share = static_cast<double>(chosen.epochs) / full_epochs(search.fits().options(), search.fits().rows());
  chosen.epochs = static_cast<int>(std::max(1.0, std::round(share * start.epochs)));
  const int members =
      members_for(table, chosen, search.fits().work_done() + 0.15 * work_allowed(table.options(), table.rows()));
  if (!table.has_rows_to_widen_by()) chosen.widening = search.widening(members);
  return {choices, members};
}

}  // namespace mixden::detail
