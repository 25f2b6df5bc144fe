// Every release must open the files that release 2.0.0 wrote, and give its answers. Never edit this to suit a change.
#include <algorithm>
#include <sstream>

#include "frozen/release_2_runs.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::frozen::release_2 {
namespace {

using test::all_near;

std::string fixture(const std::string& name) { return test::source_file("tests/frozen/release_2/" + name); }
Json expected(const std::string& part) { return Json::parse(test::read_file(fixture("expected.json"))).at(part); }

// Instruction sets and releases may round differently.
constexpr double double_tolerance = 1e-8;
constexpr double single_tolerance = 1e-5;
/// For float32 results that rounding has more ways to move: those of a search, a flow or further training.
constexpr double loose_tolerance = 1e-4;

/// Each recorded number is found within the tolerance, and all else exactly. A later release may answer more.
void expect_same(const Json& found, const Json& recorded, double tolerance, const std::string& where) {
  if (recorded.is_number() && found.is_number()) {
    EXPECT_TRUE(all_near({found.get<double>()}, {recorded.get<double>()}, tolerance)) << where;
  } else if (recorded.is_object()) {
    for (const auto& [key, value] : recorded.items())
      expect_same(found.value(key, Json()), value, tolerance, std::string(where).append(" ").append(key));
  } else if (recorded.is_array() && found.is_array() && found.size() == recorded.size()) {
    for (std::size_t k = 0; k < found.size(); ++k) expect_same(found[k], recorded[k], tolerance, where);
  } else {
    EXPECT_EQ(found, recorded) << where;
  }
}

TEST(Release2, ModelsGiveTheirAnswersAlsoOnceSavedAgain) {
  const test::Folder folder;
  const Json models = expected("models");
  ASSERT_EQ(models.size(), 6);
  for (const auto& [file, question] : models.items()) {
    save(folder / file, load(fixture(file)));
    for (const std::string& path : {fixture(file), folder / file})
      expect_same(answers_of(load(path), question), question["answers"], double_tolerance, path);
  }
}

TEST(Release2, LayersKeepTheirPathsAndRestoreIntoTheSameProgram) {
  const Model model = load(fixture("layers.h5"));
  EXPECT_EQ(model.parameter("embedding/embeddings").shape(), (Shape{3, 2}));
  EXPECT_EQ(model.parameter("periodic_embedding/frequencies").shape(), (Shape{2, 2}));
  EXPECT_EQ(model.parameter("piecewise_linear_embedding/edges").values(), (Values{-1, 0, 1, -0.5, 0.5, 2}));
  EXPECT_EQ(model.parameter("gate/logits").shape(), Shape{2});
  EXPECT_EQ(model.parameter("gate/inner/kernel").shape(), (Shape{6, 2}));

  const Json models = expected("models");
  Model causal = Sequential{SequenceInput(1, {.dtype = float64}), Conv1D(2, 3, tanh, {.padding = Padding::causal})};
  Model head = Sequential{Input(2, float64), DistributionLayer(heads::mixture(2, heads::normal()))};
  for (const auto& [file, built] : {std::pair{"sequences.h5", &causal}, {"units.h5", &head}}) {
    built->initialize(9);
    EXPECT_TRUE(restore(fixture(file), *built).is_complete());
    expect_same(answers_of(*built, models[file]), models[file]["answers"], double_tolerance, file);
  }
}

TEST(Release2, AHeadThatNeverTrainedStillTakesItsUnitsFromItsFirstFit) {
  const Json question = expected("models")["units.h5"];
  Model model = load(fixture("fresh.h5"));
  fit_in_large_units(model);
  expect_same(answers_of(model, question), question["answers"], double_tolerance, "fresh.h5");
}

TEST(Release2, TheLayoutOfAnExportStillDecodes) {
  const Json layout = expected("onnx_layout");
  expect_same(answers_of_layout(layout["text"].get<std::string>()), layout["answers"], single_tolerance, "layout");
}

TEST(Release2, EstimatorsGiveTheirAnswersAlsoOnceSavedAgain) {
  const test::Folder folder;
  const Json estimators = expected("estimators");
  ASSERT_EQ(estimators.size(), 9);
  for (const auto& [file, question] : estimators.items()) {
    Estimator::load(fixture(file)).save(folder / file);
    for (const std::string& path : {fixture(file), folder / file}) {
      const Estimator estimator = Estimator::load(path);
      const Table table = estimator.read_table(fixture(question["table"].get<std::string>()));
      expect_same(estimator.inputs(table).values(), question["inputs"], double_tolerance, path);
      expect_same(answers_of(estimator, table), question["answers"], loose_tolerance, path);
    }
  }
}

TEST(Release2, ARowEncoderGivesTheRecordedInputs) {
  const Json estimators = expected("estimators");
  for (const auto& [file, question] : estimators.items()) {
    const Estimator estimator = Estimator::load(fixture(file));
    const Table table = estimator.read_table(fixture(question["table"].get<std::string>()));
    RowEncoder encoder(estimator, table.names());
    Values inputs;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      std::vector<Cell> cells;
      for (const Table::Column& column : table.columns()) {
        const bool is_text = !column.texts.empty() && !column.texts[row].empty();
        cells.push_back(is_text ? Cell(column.texts[row]) : Cell(column.values[row]));
      }
      // A table keeps the spelling of this label apart from the column's texts.
      if (file == "shops.h5" && row == 2) cells[1] = "NA";
      for (const double value : Tensor::per_row(encoder(cells)).values()) inputs.push_back(value);
    }
    expect_same(inputs, question["inputs"], double_tolerance, file);
  }
}

TEST(Release2, APredictorServesARowByNameAndRefusesBareNumbers) {
  using namespace std::chrono;
  const Estimator estimator = Estimator::load(fixture("shops.h5"));
  RowEncoder row(estimator, {"size", "colour", "shop", "sold", "opened", "date", "cost", "discount", "mass"});
  Predictor::Workspace workspace{Predictor(estimator.model())};
  // The first row of shops_later.csv.
  const Rows x = row({1.25, "grün", 7, sys_days(2024y / June / 1) + 16h, 2023y / February / 13, 45030, 22.5, 5, 3.1});
  expect_same(workspace.mean(x)[0], expected("estimators")["shops.h5"]["answers"]["mean"][0], loose_tolerance, "mean");
  EXPECT_THROW(estimator.model().predict(Rows(Values(x.width()), x.width())), Error);
}

TEST(Release2, EstimatorsTrainOn) {
  const Table table = read_table(fixture("policies.csv")).subrows(0, 32);
  for (const std::string file : {"claims.h5", "own_parts.h5", "joint_flow.h5"}) {
    Estimator estimator = Estimator::load(fixture(file));
    const std::size_t epochs = history_of(estimator.model()).epochs();
    EXPECT_EQ(estimator.partial_fit(table, 1).epochs(), epochs + 1) << file;
    EXPECT_TRUE(std::isfinite(estimator.score(table))) << file;
  }
}

TEST(Release2, ForecastersGiveTheirForecastsAlsoOnceSavedAgain) {
  const test::Folder folder;
  const Json forecasters = expected("forecasters");
  ASSERT_EQ(forecasters.size(), 6);
  for (const auto& [name, question] : forecasters.items()) {
    const std::string file = name + ".h5";
    const Table table = read_table(fixture(name + ".csv"));
    // The moments of counts are sums of rounded values, one of which may tip over.
    const double tolerance = name == "days" ? 100 * loose_tolerance : loose_tolerance;
    Forecaster::load(fixture(file)).save(folder / file);
    for (const std::string& path : {fixture(file), folder / file})
      expect_same(answers_of(Forecaster::load(path), table), question["answers"], tolerance, path);
  }
}

TEST(Release2, ARunWithAnEmbeddingGoesOnRowByRow) {
  const Json answers = expected("embedding_run");
  Model model = load(fixture("run_embedding.h5"));
  StepLog log;
  train_embedding(model, log);
  expect_same({{"steps", log.steps}, {"losses", log.losses}, {"weights", weights_of(model)}}, answers, double_tolerance,
              "run_embedding.h5");
}

TEST(Release2, EstimatorsResumeWithTheSameRowsInTheSameOrder) {
  const Json runs = expected("estimator_runs");
  const Table table = read_table(fixture("policies.csv"));
  for (const auto& [name, job] : estimator_jobs()) {
    StepLog log;
    Estimator estimator(job.options);
    const History history = estimator.fit(
        table, {.callbacks = {log}, .resume_from = fixture(name + ".h5"), .memory_bytes = job.memory_bytes});
    // A later release may draw other noise.
    const bool is_noisy = !job.options.trunk;
    const Json& answers = runs.at(name);
    EXPECT_EQ(Json(log.steps), answers["steps"]) << name;
    expect_same(history["val_loss"], answers["val_loss"], is_noisy ? 0.1 : loose_tolerance, name);
    if (!is_noisy) expect_same(log.losses, answers["losses"], loose_tolerance, name);
  }
}

// A forecaster draws its windows at random, so a later release may take the last three steps on other rows.
TEST(Release2, AForecasterResumes) {
  const Json recorded = expected("forecasters")["months"];
  const Table table = read_table(fixture("months.csv"));
  StepLog log;
  Forecaster forecaster(monthly_options());
  forecaster.fit(table, {.callbacks = {log}, .resume_from = fixture("run_forecaster.h5")});
  EXPECT_EQ(Json(log.steps), recorded["run"]["steps"]);
  expect_same(answers_of(forecaster, table)["sales_q0.5"], recorded["answers"]["sales_q0.5"], 0.05, "the medians");
}

// The structure and the entries of JSON are plain text within each file.
TEST(Release2, TheFilesUseEveryNewNameOfTheFormat) {
  std::string all;
  for (const auto& entry : std::filesystem::directory_iterator(fixture(""))) {
    if (entry.path().extension() == ".h5") all += test::read_file(entry.path());
  }
  const auto expect_all = [&](const std::string& before, const std::string& after, const std::string& names) {
    std::istringstream words(names);
    for (std::string name; words >> name;)
      EXPECT_NE(all.find(std::string(before).append(name).append(after)), std::string::npos) << before << name;
  };
  expect_all(R"("op":")", "\"", "take interpolate row_matmul charge");
  expect_all(R"("kernel":")", "", "normal_mixture_distance log_gamma_sum_density log_gamma_sum_p log_gamma_sum_q");
  expect_all(R"("kernel":"quantile mixture 2 )", " ", "johnson_su truncated_normal generalized_pareto tweedie sampled");
  expect_all(R"("kernel":"quantile mixture 2 transformed )", " ", "spline custom");
  expect_all(R"("kind":")", "\"",
             "johnson_su truncated_normal generalized_pareto tweedie sampled bounded coupling autoregressive embedding "
             "periodic_embedding piecewise_linear_embedding conv1d pool1d global_pool spline_flow warps curves "
             "category_effect gate");
  expect_all(R"("bijector":")", "\"", "spline custom");
  expect_all(R"("measure":)", "", "0 1 2");
  expect_all(R"("rest":)", "", "0 1 2 3");
  expect_all(R"("joint":")", "\"", "mixture autoregressive flow");
  expect_all(R"("unit":")", "\"", "number millisecond wall_millisecond day weekday month");
  expect_all(R"("role":")", "\"", "constant known past");
  expect_all("/", "\":", ".target_shift .target_scale .warnings .baseline .forecaster position/last_epoch");
  expect_all("/", "/", "average/seen");
  expect_all("\"", "\":true",
             "fresh sealed reordered own_trunk own_head shortcut exceeds_one order_shown serials whole non_negative");
  expect_all("\"", "\":",
             "moved ranks window_rows not_missing group time bounds exposure masses bins end shares range clock "
             "instants offsets told separator decimal header skip encoding revision series horizon season known step "
             "short_season long_season cycles times columns covariates centre typical_size widening dependence "
             "persistence");
}

}  // namespace
}  // namespace mixden::frozen::release_2
