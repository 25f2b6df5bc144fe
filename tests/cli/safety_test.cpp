// The tool destroys no work, gives nothing away, and survives what it is given.
#include <fmt/core.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "cli/tool.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

namespace fs = std::filesystem;

void wait_until(const std::function<bool()>& holds) {
  for (int waited = 0; waited < 60'000 && !holds(); ++waited) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

class Safety : public ::testing::Test {
 protected:
  Words fit(const std::string& output) const {
    return {"fit", arm, "--target", "elbow", "--ignore", "shoulder", "--output", output};
  }

  Words run_to(const std::string& output) const {
    return fit(output) + Words{"--hidden", "256,256", "--batch-size", "200", "--epochs", "140", "--ensemble", "1"};
  }

  /// Sends a signal once the run has saved a step after `step`, and gives that step.
  Outcome interrupt(int signal, const std::string& threads, std::int64_t& step) const {
    Process process(Words{built_file("mixden")} + resuming + Words{"--threads", threads});
    wait_until([&] { return fs::exists(checkpoint) && optimizer_of(load(checkpoint))->steps() != step; });
    process.signal(signal);
    Outcome outcome = process.wait();
    step = optimizer_of(load(checkpoint))->steps();
    return outcome;
  }

  /// Acts while `command` trains, which its log shows.
  static Outcome during(const Words& command, const std::function<void(const Process&)>& act) {
    const Folder logs;
    Process process(command + Words{"--log-dir", logs.path()});
    wait_until([&] { return !fs::is_empty(logs.path()) && fs::directory_iterator(logs.path())->file_size() > 200; });
    act(process);
    return process.wait();
  }

  Folder folder;
  Words tool{built_file("mixden")};
  std::string arm = source_file("examples/data/robot_arm.csv");
  std::string model = folder / "m.h5";
  std::string checkpoint = folder / "state.h5";
  Words resuming = run_to(model) + Words{"--checkpoint", checkpoint, "--resume"};
};

TEST_F(Safety, AfterAKillAndACtrlCTheRunEndsInTheSameFile) {
  succeed(run_to(folder / "straight.h5") + Words{"--threads", "1"});
  std::int64_t step = 0;
  EXPECT_EQ(interrupt(SIGKILL, "2", step).status, 128 + SIGKILL);
  const Outcome stopped = interrupt(SIGINT, "1", step);
  EXPECT_EQ(stopped.status, 128 + SIGINT);
  EXPECT_TRUE(contains(stopped.err, {"Interrupted", checkpoint}));
  EXPECT_FALSE(std::filesystem::exists(model));

  const std::string saved = read_file(checkpoint);
  EXPECT_TRUE(fails(1, run_to(model) + Words{"--checkpoint", checkpoint}, {checkpoint, "unfinished run", "--resume"}));
  EXPECT_TRUE(fails(1, run_to(checkpoint), {checkpoint, "unfinished run"}));
  EXPECT_TRUE(read_file(checkpoint) == saved);

  Words other_data = resuming;
  other_data[1] = folder.write("longer.csv", read_file(arm) + "1,1,1,1\n");
  EXPECT_TRUE(fails(1, other_data, {"cannot resume", "other data"}));
  EXPECT_TRUE(fails(1, resuming + Words{"--components", "2"}, {"cannot resume", "another model"}));
  // The second time, the run is already complete.
  for (int time = 0; time < 2; ++time) {
    succeed(resuming + Words{"--threads", "7"});
    EXPECT_TRUE(read_file(model) == read_file(folder / "straight.h5"));
  }
  succeed(fit(model) + Words{"--epochs", "1", "--checkpoint", checkpoint});
}

TEST_F(Safety, ASignalInTheTrialFitsEndsTheToolAndSaysThatNothingWasSaved) {
  const std::string pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  Process process({built_file("mixden"), "fit", pipe, "--target", "elbow", "--output", model, "--hidden", "2000,2000",
                   "--checkpoint", checkpoint});
  // This waits until the tool reads, by when it handles signals. The trial fits would take minutes.
  std::ofstream(pipe) << read_file(arm);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  process.signal(SIGTERM);
  const Outcome outcome = process.wait();
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_TRUE(contains(outcome.err, {"Interrupted", "nothing was saved"}));
  EXPECT_FALSE(std::filesystem::exists(model) || std::filesystem::exists(checkpoint));
}

TEST_F(Safety, AClosedTerminalSavesTheRunBesideAnEarlierOne) {
  const auto hang_up = [](const Process& process) {
    process.signal(SIGHUP);
    process.signal(SIGHUP);
  };
  const Words command = Words{"env", "--default-signal=HUP"} + tool + run_to(model);
  EXPECT_EQ(during(command, hang_up).status, 128 + SIGHUP);
  const std::string first = read_file(model + ".interrupted");
  EXPECT_TRUE(contains(during(command, hang_up).err, {"m.h5.interrupted-2"}));
  EXPECT_TRUE(read_file(model + ".interrupted") == first);
  EXPECT_GT(optimizer_of(load(model + ".interrupted-2"))->steps(), 0);
  EXPECT_EQ(during(Words{"nohup"} + tool + run_to(model), hang_up).status, 0);
}

TEST_F(Safety, AnUnfinishedRunOfTheFirstReleaseIsKept) {
  for (const char* name : {"run_estimator.h5", "run_sgd.h5"}) {
    folder.write("m.h5", read_file(source_file("tests/frozen/format_1/") + name));
    EXPECT_TRUE(fails(1, fit(model), {"unfinished run"}));
  }
  folder.write("m.h5", read_file(source_file("tests/frozen/format_1/estimator.h5")));
  succeed(fit(model) + Words{"--epochs", "1"});
}

TEST_F(Safety, OnlyAModelOrAnEmptyFileIsReplaced) {
  const std::string table = folder.write("test.csv", "x,y\n1,2\n");
  EXPECT_TRUE(fails(1, fit(table), {"test.csv", "not a mixden model"}));
  EXPECT_TRUE(fails(1, fit(model) + Words{"--checkpoint", table}, {"test.csv", "not a mixden model"}));
  succeed(fit(folder.write("m.h5", "")) + Words{"--epochs", "1"});
  EXPECT_TRUE(fails(1, {"evaluate", model, arm, "--report", table}, {"test.csv", "not an HTML page"}));
  EXPECT_EQ(read_file(table), "x,y\n1,2\n");
  fs::permissions(model, fs::perms::owner_read);
  EXPECT_TRUE(fails(1, fit(model), {"m.h5", "read-only"}));
}

TEST_F(Safety, ImportReplacesOnlyAModelAndOutlivesADamagedFile) {
  const std::string sound = source_file("tests/data/keras/tfp_mixture_normal.h5");
  const auto import = [](const std::string& from, const std::string& to) {
    return Words{"import", from, "--layout", "tfp-mixture-normal", "--components", "3"} +
           Words{"--features", "a,b,c", "--target", "y0,y1", "--output", to};
  };
  EXPECT_TRUE(fails(1, import(sound, folder.write("t.csv", "x\n")), {"t.csv", "not a mixden model"}));
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP()
      << "this sanitizer takes all memory to check HDF5's wild copy, and holds back the signal that ends a loop";
#endif
  // In HDF5 1.10 the first of these bits leads to a crash, and the second to an endless loop.
  for (const auto& [byte, bit] : {std::pair{4118, 8}, {4272, 1}}) {
    std::string bytes = read_file(sound);
    bytes[byte] = static_cast<char>(bytes[byte] ^ bit);
    EXPECT_TRUE(fails(1, import(folder.write("damaged.h5", bytes), model), {"damaged.h5"}));
  }
}

TEST_F(Safety, AQuietFitStillSaysWhatItLeftOut) {
  const std::string table = folder.write("t.csv", "x,void,y\n1,,2\n5,,\n3,,1\n");
  const Outcome outcome = succeed({"fit", table, "--target", "y", "--quiet", "--output", model});
  EXPECT_TRUE(contains(outcome.err, {"left out 1 of 3 rows", "left out \"void\""}));
  EXPECT_EQ(outcome.err.find("feature"), std::string::npos);
}

TEST_F(Safety, ABadLogFolderIsRefusedBeforeTheTableIsRead) {
  const Words absent{"fit", folder / "absent.csv", "--target", "y", "--output", model, "--log-dir"};
  EXPECT_TRUE(fails(2, absent + Words{model}, {"--log-dir", "m.h5"}));
  EXPECT_TRUE(fails(2, absent + Words{model + "/logs"}, {"--log-dir", "m.h5"}));
  EXPECT_TRUE(fails(1, absent + Words{arm + "/logs"}, {"cannot create the folder"}));
}

TEST_F(Safety, AModelThatCannotBeSavedAtTheEndIsSavedElsewhere) {
  const Outcome outcome = during(tool + run_to(model), [&](const Process&) { folder.write("m.h5", "notes"); });
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(read_file(model), "notes");
  fs::remove(model);
  const fs::path rescued = fs::directory_iterator(folder.path())->path();
  EXPECT_TRUE(contains(outcome.err, {"will not replace", "is saved in", rescued.string()}));
  EXPECT_EQ(history_of(Estimator::load(rescued).model()).epochs(), 140);
}

TEST_F(Safety, AFitOutlivesItsStandardError) {
  const std::string table = folder.write("d.csv", read_file(arm).substr(0, read_file(arm).find('\n', 1000)));
  const Words command = tool + Words{"fit", table, "--target", "elbow", "--hidden", "4", "--output", model};
  run(Words{"sh", "-c", R"("$@" 2>&1 | true)", "sh"} + command);
  EXPECT_TRUE(fs::exists(model));
  EXPECT_EQ(run(Words{"sh", "-c", R"("$@" 2>&-)", "sh"} + command + Words{"--log-dir", folder / "logs"}).status, 0);
  EXPECT_EQ(read_file(fs::directory_iterator(folder / "logs")->path()).find("epoch "), std::string::npos);
}

TEST_F(Safety, AModelHoldsNoLocalPathAndInspectShowsItsTexts) {
  succeed(fit(model) + Words{"--epochs", "1", "--log-dir", folder / "secret-client", "--checkpoint", checkpoint});
  for (const std::string& file : {model, checkpoint}) {
    for (const std::string& path : Words{"secret-client", "robot_arm", folder.path().filename()})
      EXPECT_EQ(read_file(file).find(path), std::string::npos) << path;
  }
  const std::string old = source_file("tests/frozen/format_1/estimator.h5");
  EXPECT_TRUE(contains(output_of({"inspect", old}), {"callbacks/0/path  logs/estimator.csv", "\"mixden 1.0.0\""}));
  EXPECT_EQ(Json::parse(output_of({"inspect", old, "--json"}))["entries"]["callbacks/3/folder"]["text"], "logs/board");
}

TEST_F(Safety, NoControlCharacterReachesTheTerminal) {
  const std::string target = "y\033[5m\u009B";
  const std::string data = folder.write("d\033[31m.csv", "x," + target + "\n1,a\033]0;\n2,+\n3,a\033]0;\n4,+\n");
  for (const Words& command :
       {Words{"fit", data, "--target", target, "--output", model, "--epochs", "1"},
        Words{"fit", data, "--target", "z", "--output", model}, Words{"predict", model, data, "--carry", target},
        Words{"predict", model, data, "--json"}, Words{"sample", model, data, "--draws", "9"},
        Words{"evaluate", model, data}, Words{"inspect", model}, Words{"inspect", model, "--json"},
        Words{"inspect", data}}) {
    const Outcome outcome = run_mixden(command);
    const std::string all = outcome.out + outcome.err;
    EXPECT_TRUE(all.find('\033') == std::string::npos && all.find("\u009B") == std::string::npos) << command[0];
  }
  EXPECT_TRUE(contains(output_of({"predict", model, data, "--carry", target}), {"y\\x1B[5m\\x9B", "\n+,"}));
}

}  // namespace
}  // namespace mixden::test
