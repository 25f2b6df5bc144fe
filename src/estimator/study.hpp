#pragma once

#include "core/moments.hpp"
#include "data/encoder.hpp"
#include "estimator/examples.hpp"
#include "estimator/target_facts.hpp"
#include "estimator/warp.hpp"

namespace mixden::detail {

/// What the values of a table are like. Every network for the table starts from this.
struct Study {
  /// A feature of numbers or dates.
  struct Number {
    /// Its place among the encoder's features, and in the model's input.
    std::size_t feature;
    int input;
    ValueProfile profile;
    Warp warp{profile};
    /// How many of a target's deviations one unit of the warped feature moves it by, judging from this feature alone.
    double slope = 0;
    /// Whether enough rows lack the feature for a network to learn what a missing cell means.
    bool is_often_missing = false;
  };

  /// An exposure is not among these, since the trunk must not see it.
  std::vector<Number> numbers;
  TargetFacts facts;
  /// The rows, with copies and groups counted once.
  double independent_rows = 0;
  double mean_exposure = 1;
  /// For each feature of categories, by its place in the input: how many of a target's deviations it accounts for.
  std::map<int, double> category_effects{};

  /// Warnings of wild values, and of likely marks of missing cells.
  std::vector<std::string> warnings(const Encoder& encoder) const;
};

/// Makes a study from rows as they pass, in bounded memory.
class StudyBuilder {
 public:
  StudyBuilder(const Encoder& encoder, const EstimatorOptions& options);

  void add(const Examples& examples, std::size_t row);
  /// The slopes and the categories' effects are measured on `sample`.
  Study finish(TargetFacts facts, const Examples& sample, double independent_rows) const;

 private:
  struct Number {
    std::size_t feature;
    int input;
    ValueSketch sketch;
  };

  std::vector<Number> numbers_;
  std::vector<int> category_inputs_;
  std::vector<ValueSketch> targets_;
  std::size_t rows_ = 0;
  std::optional<int> exposure_input_;
  Moments exposure_;
};

/// For each feature of categories, how many rows have each code.
class CategoryCounts {
 public:
  explicit CategoryCounts(const Encoder& encoder);
  CategoryCounts(const Encoder& encoder, const Examples& examples);

  void add(const Examples& examples, std::size_t row);
  const std::vector<std::size_t>& of(int input) const { return counts_.at(input); }

 private:
  std::map<int, std::vector<std::size_t>> counts_;
};

}  // namespace mixden::detail
