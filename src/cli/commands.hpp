#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "mixden/estimator.hpp"

// What each subcommand does once its arguments are parsed. Each returns the exit status.
namespace mixden::cli {

/// The command line is wrong whatever the files hold.
class UsageError final : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct FitArguments {
  std::string data;
  std::string output;
  std::string config;
  EstimatorOptions estimator;
  std::string checkpoint;
  bool resume = false;
  std::string log_dir;
  bool quiet = false;
};

struct ModelAndData {
  std::string model;
  std::string data;
};

struct PredictArguments : ModelAndData {
  std::vector<double> quantiles{0.05, 0.5, 0.95};
  int modes = 0;
  bool log_prob = false;
  bool json = false;
};

struct SampleArguments : ModelAndData {
  std::size_t draws = 1;
  std::uint64_t seed = 0;
};

struct EvaluateArguments : ModelAndData {
  bool json = false;
};

struct InspectArguments {
  std::string model;
  bool json = false;
};

int fit(const FitArguments& arguments);
int predict(const PredictArguments& arguments);
int sample(const SampleArguments& arguments);
int evaluate(const EvaluateArguments& arguments);
int inspect(const InspectArguments& arguments);
int query();

}  // namespace mixden::cli
