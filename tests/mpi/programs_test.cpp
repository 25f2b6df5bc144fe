// Starts the example and the command-line tool under mpirun.
#include <csignal>
#include <thread>

#include "support/autoencoder.hpp"
#include "support/checks.hpp"
#include "support/models.hpp"
#include "support/process.hpp"

namespace mixden::test {
namespace {

TEST(Programs, TheAutoencoderSavesFromInsideItsLoop) {
  const Folder folder;
  const Outcome outcome =
      run({MIXDEN_MPIEXEC, "-n", "2", built_file("examples/distributed_autoencoder"), folder.path()});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_trained_autoencoder(folder / "autoencoder.h5", 1500);
}

class DistributedFit : public ::testing::Test {
 protected:
  using Words = std::vector<std::string>;

  /// Without MPI for 0 ranks.
  Words command(int ranks, const std::string& data, const Words& more) const {
    Words words{built_file("mixden"), "fit", data, "--target", "elbow", "--output", model, "--threads", "1"};
    words.insert(words.end(), more.begin(), more.end());
    if (ranks == 0) return words;
    words.insert(words.begin(), {MIXDEN_MPIEXEC, "-n", std::to_string(ranks)});
    words.emplace_back("--distributed");
    return words;
  }

  static std::size_t occurrences(const std::string& text, const std::string& phrase) {
    std::size_t count = 0;
    for (std::size_t at = text.find(phrase); at != std::string::npos; at = text.find(phrase, at + 1)) ++count;
    return count;
  }

  Folder folder;
  std::string arm = source_file("examples/data/robot_arm.csv");
  std::string model = folder / "m.h5";
  std::string checkpoint = folder / "run.h5";
};

TEST_F(DistributedFit, GivesTheModelOfOneProcessAndSpeaksOnce) {
  ASSERT_EQ(run(command(0, arm, {"--epochs", "1"})).status, 0);
  const std::vector<double> alone = weights_of(load(model));
  for (const int ranks : {1, 3}) {
    std::filesystem::remove(model);
    const Outcome outcome = run(command(ranks, arm, {"--epochs", "1"}));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(occurrences(outcome.err, "Saved the model"), 1);
    // The network is float32.
    EXPECT_TRUE(all_near(weights_of(load(model)), alone, 1e-4));
  }
}

TEST_F(DistributedFit, ABadLineOnOneRankEndsAllWithItsMessage) {
  Words words = command(1, arm, {"--epochs", "1"});
  const Words second = command(1, folder.write("bad.csv", read_file(arm) + "1,oops,1,1\n"), {"--epochs", "1"});
  words.emplace_back(":");
  words.insert(words.end(), second.begin() + 1, second.end());
  const Outcome outcome = run(words);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.err, {"mixden: rank 1: ", "bad.csv, line 2002", "\"oops\""}));
  EXPECT_FALSE(std::filesystem::exists(model));
}

TEST_F(DistributedFit, AnInterruptedRunResumesOnOtherRanks) {
  const Words resuming{"--epochs", "100",          "--hidden", "256,256", "--batch-size",
                       "900",      "--checkpoint", checkpoint, "--resume"};
  Process first(command(0, arm, resuming));
  for (int waited = 0; waited < 60'000 && !std::filesystem::exists(checkpoint); ++waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  first.signal(SIGINT);
  ASSERT_EQ(first.wait().status, 128 + SIGINT);
  const History before = history_of(load(checkpoint));

  const Outcome outcome = run(command(2, arm, resuming));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::vector<double> losses = history_of(load(model))["loss"];
  ASSERT_EQ(losses.size(), 100);
  for (std::size_t epoch = 0; epoch < before.epochs(); ++epoch) EXPECT_EQ(losses[epoch], before["loss"][epoch]);
  EXPECT_EQ(run(command(0, arm, resuming)).status, 0);
  EXPECT_EQ(history_of(load(model))["loss"], losses);
}

}  // namespace
}  // namespace mixden::test
