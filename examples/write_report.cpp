// Writes from C++ what the tool's `evaluate --report` and `predict` write.
// Usage: write_report FOLDER examples/data/robot_arm.csv
#include <fstream>
#include <iostream>
#include <mixden/mixden.hpp>

namespace md = mixden;

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "Usage: write_report FOLDER POSES\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  const md::Table poses = md::read_table(argv[2]);
  const md::Table test = poses.subrows(0, 500);

  md::Estimator estimator({.targets = {"elbow"}, .features = {"x", "y"}, .epochs = 40});
  estimator.fit(poses.subrows(500, poses.rows() - 500), {.notify = md::print_notice});
  estimator.save(folder / "elbow.h5");
  std::cerr << summary(estimator);

  const md::EvaluationReport report = md::report(estimator, test, {.title = "The arm's elbow"});
  report.save(folder / "elbow.html");
  std::ofstream(folder / "elbow.csv") << to_csv(predict_table(estimator, test, {.modes = 2}));
  std::cout << "nll " << report.scores.nll << "\n";
} catch (const md::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
