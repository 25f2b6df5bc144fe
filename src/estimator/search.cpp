#include "estimator/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "core/fail.hpp"
#include "data/split.hpp"
#include "estimator/families.hpp"
#include "estimator/recipe.hpp"
#include "estimator/row_statistics.hpp"
#include "estimator/trial_fits.hpp"

namespace mixden::detail {
namespace {

/// Sines of many features would swamp the network.
constexpr int most_periodic_features = 32;
/// More members than this change the best widening little.
constexpr int most_trial_members = 5;
/// Of a table that is too large to tune on.
constexpr std::size_t most_rows_to_compare = 30'000;

/// A step along one setting. It gives the same candidate at the end of its way.
using Move = std::function<Candidate(Candidate)>;

Move along(double Candidate::* setting, std::vector<double> ladder) {
  return [setting, rungs = std::move(ladder)](Candidate candidate) {
    const auto rung = std::ranges::find(rungs, candidate.*setting);
    if (rung < rungs.end() - 1) candidate.*setting = rung[1];
    return candidate;
  };
}

class Search {
 public:
  Search(TrialFits fits, Notices notices, const Candidate& start)
      : fits_(std::move(fits)), notices_(std::move(notices)), best_{start} {}

  /// Takes the best of the moves, and then tries again those that helped, until none does.
  void descend(std::vector<Move> moves) {
    while (!moves.empty()) {
      std::vector<Candidate> next{best_.settings};
      for (const Move& move : moves) next.push_back(move(best_.settings));
      const std::vector<Tried> results = results_of(next);
      std::vector<Move> helpful;
      for (std::size_t k = 0; k < moves.size(); ++k) {
        if (results[k + 1].settings.nll < results[0].settings.nll) helpful.push_back(moves[k]);
      }
      best_ = least(results);
      moves = std::move(helpful);
    }
  }

  /// Tries every pair. Takes the first that is not clearly worse than the best: the fewest components, and of those
  /// the earliest family.
  void choose(const std::vector<int>& numbers, const std::vector<std::string>& families) {
    std::vector<Candidate> candidates;
    for (const int components : numbers) {
      for (const std::string& family : families) {
        Candidate& candidate = candidates.emplace_back(best_.settings);
        candidate.components = components;
        candidate.family = family;
      }
    }
    const std::vector<Tried> results = results_of(candidates);
    const Tried& lowest = least(results);
    best_ = *std::ranges::find_if(results, [&](const Tried& each) {
      return each.settings.nll <= lowest.settings.nll + 2 * difference_error(each.losses, lowest.losses);
    });
  }

  const Candidate& best() const { return best_.settings; }

  /// Members that disagree already widen their mixture, so an ensemble needs a factor of its own.
  double widening_for(int members) {
    notices_.begin("Trying the chosen settings as an ensemble");
    return fits_.run({best_.settings}, members)[0].settings.widening;
  }

  Choices choices() const {
    if (!fits_.failure().empty() && !std::isfinite(best_.settings.nll)) throw NumericError(fits_.failure());
    Choices result{best_.settings};
    for (const Tried& each : tried_)
      result.compared.emplace_back(each.settings).nll_error = difference_error(each.losses, best_.losses);
    return result;
  }

 private:
  static const Tried& least(const std::vector<Tried>& results) {
    return *std::ranges::min_element(results, {}, [](const Tried& each) { return each.settings.nll; });
  }

  /// No candidate is trained twice.
  std::vector<Tried> results_of(const std::vector<Candidate>& candidates) {
    const auto find = [&](const Candidate& wanted) {
      return std::ranges::find_if(tried_, [&](const Tried& each) { return is_same(each.settings, wanted); });
    };
    std::vector<Candidate> fresh;
    for (const Candidate& candidate : candidates) {
      if (find(candidate) == tried_.end() && std::ranges::none_of(fresh, std::bind_front(is_same, candidate)))
        fresh.push_back(candidate);
    }
    const std::string task =
        fmt::format("Trying {} {}setting{}", fresh.size(), tried_.empty() ? "" : "more ", fresh.size() > 1 ? "s" : "");
    if (!fresh.empty()) notices_.begin(task);
    for (Tried& result : fits_.run(fresh)) tried_.push_back(std::move(result));
    std::vector<Tried> results(candidates.size());
    std::ranges::transform(candidates, results.begin(), [&](const Candidate& each) { return *find(each); });
    return results;
  }

  TrialFits fits_;
  Notices notices_;
  Tried best_;
  std::vector<Tried> tried_;
};

std::vector<Move> regularising_moves(int features) {
  std::vector<Move> moves{along(&Candidate::decay, {0.5, 4, 16, 64}), along(&Candidate::dropout, {0.01, 0.04, 0.15}),
                          along(&Candidate::dropout, {0.01, 0.002, 0})};
  if (features > most_periodic_features) return moves;
  moves.emplace_back([](Candidate candidate) {
    candidate.periodic = true;
    return candidate;
  });
  return moves;
}

Examples sample_to_compare(const Examples& examples, std::uint64_t seed) {
  if (examples.rows() <= most_rows_to_compare) return examples;
  const double surplus = 1 - static_cast<double>(most_rows_to_compare) / static_cast<double>(examples.rows());
  const Split split(examples.rows(), surplus, false, seed);
  std::vector<std::size_t> rows(split.training_rows());
  for (std::size_t k = 0; k < rows.size(); ++k) rows[k] = split.training_row(k);
  return examples.select(rows);
}

void choose_model(Search& search, int components, const std::vector<std::string>& families) {
  if (components != 0) return search.choose({components}, families);
  std::vector<int> numbers{1, 2, 3, 5};
  search.choose(numbers, families);
  for (const int more : {8, 12, 20, 32}) {
    if (search.best().components != numbers.back()) return;
    numbers.push_back(more);
    search.choose(numbers, {search.best().family});
  }
}

}  // namespace

Choices search(const TrainingTable& table, const EstimatorRun& run) {
  const EstimatorOptions& options = table.options();
  const Encoder& encoder = table.schema().encoder();
  const Examples& examples = table.sample();
  const std::size_t rows = table.rows();
  Candidate start = first_candidate(options, examples.facts, rows);
  const int components = components_for(options);
  const std::vector<std::string> families =
      options.family == automatic_family ? families_for(examples.facts) : std::vector{start.family};
  start.family = families[0];
  const bool tunes = is_tuned(options, rows);
  if (!tunes && families.size() == 1 && components != 0) return {start};
  if (examples.rows() < fewest_to_tune)
    fail<DataError>("{} rows are too few to compare models on; it takes {}", examples.rows(), fewest_to_tune);

  const Examples sample = tunes ? examples : sample_to_compare(examples, options.seed);
  Search search({sized_for(options, sample.rows()), encoder, sample, run.threads}, {run.notify, run.progress}, start);
  if (tunes) search.descend(regularising_moves(encoder.expanded_width()));
  choose_model(search, components, families);
  Choices choices = search.choices();
  if (options.ensemble > 1 && *sized_for(options, rows).validation_split == 0)
    choices.chosen.widening = search.widening_for(std::min(options.ensemble, most_trial_members));
  return choices;
}

}  // namespace mixden::detail
