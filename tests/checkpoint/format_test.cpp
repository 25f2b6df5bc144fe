// What format 1 fixes. The names here are those of docs/format.md: the lists may grow, but never lose or change one.
#include "checkpoint/archive_file.hpp"
#include "core/text.hpp"
#include "distributions/registry.hpp"
#include "kernels/map.hpp"
#include "layers/model_archive.hpp"
#include "state/fill.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using namespace detail;
using Names = std::vector<std::string>;

Names words_of(std::string_view text) {
  Names names;
  for (Words words(text); !words.done();) names.emplace_back(words.next());
  return names;
}

struct Tracked final : Module {
  explicit Tracked(std::function<void(Tracker&)> function) : members(std::move(function)) {}
  void track(Tracker& tracker) override { members(tracker); }

  std::function<void(Tracker&)> members;
};

TEST(Format, ElementWiseOperationsKeepTheirNames) {
  const Names by_arity{
      "negate abs floor square sqrt exp expm1 log log1p log1pmx sin cos erfc erfcx lgamma digamma stirling "
      "stirling_derivative tanh sigmoid softplus relu elu",
      "add subtract multiply divide maximum minimum less less_equal equal chain", "where"};
  for (int arity = 1; arity <= 3; ++arity) {
    for (const std::string& name : words_of(by_arity[arity - 1])) {
      ASSERT_TRUE(map_named(name)) << name;
      EXPECT_EQ(arity_of(*map_named(name)), arity) << name;
    }
  }
}

TEST(Format, DistributionsAndKernelsKeepTheirNames) {
  const Names families = words_of(
      "bernoulli beta binomial deterministic exponential gamma gumbel laplace log_normal logistic negative_binomial "
      "normal poisson student_t uniform von_mises weibull");
  const Names others = words_of(
      "categorical custom dirichlet multivariate_normal_diag multivariate_normal_low_rank multivariate_normal_tril "
      "multivariate_student_t affine blockwise independent joint_named joint_sequential mixture mixture_same_family "
      "transformed truncated");
  for (const Names& kinds : {families, others}) {
    for (const std::string& kind : kinds)
      EXPECT_TRUE(throws<ArgumentError>([&] { make_distribution({kind}); }, {kind}));
  }
  Names kernels{"normal_mixture 2",
                "normal_mixture_quantile",
                "log_gamma_p",
                "log_gamma_q",
                "log_beta_tail",
                "log_von_mises_tail",
                "kl_divergence normal gamma",
                "mean mixture 2 categorical 3 truncated normal",
                "mean custom 0 0 inf 2 1 negate 1 1 2 2 constant 0.5 stop_gradient 2"};
  for (const std::string& family : families) kernels.push_back(fmt::format("quantile {}", family));
  for (const std::string& query :
       words_of("draw log_cdf log_survival variance entropy crps lower_shortfall upper_shortfall"))
    kernels.push_back(query + " mixture_same_family 3 normal");
  for (const std::string& curve : words_of("affine negate exp softplus sigmoid tanh"))
    kernels.push_back(fmt::format("mean transformed {} normal", curve));
  for (const std::string& name : kernels) EXPECT_EQ(kernel_named(name)->name(), name);
}

class SavedRun : public ::testing::Test {
 protected:
  SavedRun() {
    fit(model, data.x, data.y, options(2));
    save(folder / "m.h5", model);
    archive = read_archive(folder / "m.h5");
  }

  static FitOptions options(int last_step) {
    return {.epochs = 3,
            .batch_size = 16,
            .optimizer = Adam({.learning_rate = schedules::cosine(0.5, 9)}),
            .callbacks = {StopAt(last_step)},
            .seed = 7,
            .resume = true};
  }

  std::string& text(const std::string& path) {
    return std::get<std::string>(std::get<Datum>(archive.entries.at("model/.training/" + path).content));
  }

  void update(const std::string& path, const Json& changes) {
    Json json = Json::parse(text(path));
    json.update(changes);
    text(path) = json.dump();
  }

  std::vector<double> resumed() const {
    Archive own = archive;
    detach(own);
    Model loaded = unpack_model(own, "model");
    fit(loaded, data.x, data.y, options(-1));
    return weights_of(loaded);
  }

  const Forked data{50};
  Folder folder;
  Model model = small_model();
  Archive archive;
};

TEST_F(SavedRun, HoldsWhatTheFormatLists) {
  EXPECT_EQ(list_keys(archive.entries_below("model/.training/position")),
            list_names(words_of(
                "batch batch_loss data epoch event finished first_epoch last_epoch loss options step sums told")));
  EXPECT_EQ(text("position/event"), "none");
  EXPECT_EQ(Json::parse(text("position/data"))["rows"], 50);
  EXPECT_EQ(Json::parse(text("position/options")),
            Json::parse(R"({"batch_size": 16, "seed": 7, "shuffle": true, "validation_split": 0,
                            "validate_on_tail": false, "weight_averaging": 0})"));
  EXPECT_EQ(
      Json::parse(text("optimizer/config")),
      Json::parse(R"({"kind": "adam", "learning_rate": 0.5, "warm_up_steps": 0, "decay": "cosine", "decay_steps": 9,
                            "decay_factor": 0, "beta_1": 0.9, "beta_2": 0.999, "epsilon": 1e-7, "weight_decay": 0,
                            "clip_norm": 0, "clip_value": 0})"));
}

TEST_F(SavedRun, ResumesInAReleaseThatTracesItsLossInOtherOperations) {
  const std::vector<double> expected = resumed();
  update("position/loss", {{"digest", "0123456789abcdef"}});
  EXPECT_TRUE(throws<ArgumentError>([&] { resumed(); }, {"another model or loss"}));
  update("position/loss", {{"writer", "mixden 0.0.1"}});
  EXPECT_EQ(resumed(), expected);
  update("position/loss", {{"series_count", 3}});
  EXPECT_TRUE(throws<ArgumentError>([&] { resumed(); }, {"series_count 3; now 1"}));
}

TEST_F(SavedRun, WhatALaterReleaseAddedIsRefusedByName) {
  update("position/options", {{"stratify", true}});
  EXPECT_TRUE(throws<ArgumentError>([&] { resumed(); }, {"stratify true; now unset"}));
  archive.writer = "mixden 99.0.0";
  archive.modules.at("model")["outputs"][0]["distribution"]["kind"] = "skew_normal";
  EXPECT_TRUE(throws<DataError>([&] { resumed(); }, {"\"skew_normal\" is not a known", "written by mixden 99.0.0"}));
}

TEST_F(SavedRun, AnUnknownEventIsDamage) {
  text("position/event") = "pause";
  EXPECT_TRUE(throws<FileError>([&] { resumed(); }, {"position is damaged"}));
}

TEST(Format, SettingsAndOptionalStateThatAFileLacksKeepTheirValues) {
  int old = 0;
  int added = 2;
  int setting = 3;
  Tracked module([&](Tracker& tracker) {
    tracker("old", old);
    track_optional(tracker, "added", added);
    tracker.setting("setting", setting);
  });
  fill(module, {{"old", {std::int64_t{1}}}}, Settings::filled, "it");
  EXPECT_EQ((std::vector{old, added, setting}), (std::vector{1, 2, 3}));
  fill(module, {{"old", {std::int64_t{1}}}, {"added", {std::int64_t{4}}}}, Settings::filled, "it");
  EXPECT_EQ(added, 4);
  EXPECT_TRUE(throws<FileError>([&] { fill(module, {}, Settings::filled, "it"); }, {"not in the file: old"}));
}

TEST(Format, AUsersLabelMeansNothingToTheReader) {
  Parameter stock(5.0);
  const Tracked shop([&](Tracker& tracker) {
    tracker.label("store");
    tracker("stock", stock);
  });
  const Folder folder;
  save(folder / "m.h5", shop);
  EXPECT_TRUE(load(folder / "m.h5").parameter("stock").is_trainable());
}

}  // namespace
}  // namespace mixden::test
