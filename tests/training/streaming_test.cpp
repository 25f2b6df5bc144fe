#include <algorithm>
#include <numeric>

#include "data/split.hpp"
#include "data/window_order.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

/// Gives copies, and spoils each when it gives the next.
class Blocks final : public RowSource {
 public:
  Blocks(const Forked& data, std::size_t block_rows, std::vector<double> weights = {})
      : data_(data), block_rows_(block_rows), weights_(std::move(weights)) {}

  std::optional<RowBlock> next() override {
    std::ranges::fill(x_, NAN);
    if (done_ == data_.x.size()) return std::nullopt;
    const std::size_t first = done_;
    done_ = std::min(done_ + block_rows_, data_.x.size());
    x_.assign(data_.x.data() + first, data_.x.data() + done_);
    return RowBlock{x_, Rows(data_.y).subrows(first, x_.size()),
                    weights_.empty() ? Rows() : Rows(weights_).subrows(first, x_.size())};
  }

 private:
  const Forked& data_;
  std::size_t block_rows_;
  std::vector<double> weights_;
  std::vector<float> x_;
  std::size_t done_ = 0;
};

std::vector<float> narrow(const std::vector<double>& values) { return {values.begin(), values.end()}; }

TEST(Streaming, ASourceThatFitsInMemoryTrainsAsItsTablesDo) {
  const Forked data(300);
  const FitOptions options{.epochs = 2, .validation_split = 0.2};
  Model held = small_model();
  Model streamed = small_model();
  Blocks source(data, 70);
  EXPECT_EQ(fit(streamed, source, options).series, fit(held, narrow(data.x), data.y, options).series);
  EXPECT_EQ(weights_of(streamed), weights_of(held));
}

TEST(Streaming, WithoutShufflingWindowsChangeNothing) {
  const Forked data(1000);
  std::vector<double> weights(1000);
  std::iota(weights.begin(), weights.end(), 0);
  FitOptions options{.epochs = 2, .validation_split = 0.2, .shuffle = false, .shuffle_bytes = 24 * 70};
  Model streamed = small_model();
  Blocks source(data, 33, weights);
  const History history = fit(streamed, source, options);
  Model held = small_model();
  options.sample_weights = weights;
  EXPECT_EQ(history.series, fit(held, narrow(data.x), data.y, options).series);
  EXPECT_EQ(weights_of(streamed), weights_of(held));
}

TEST(Streaming, AnEpochMeasuresEveryRowOnceOnItsOwnSide) {
  const Forked data(9001);
  Model model = Sequential{Input(1, float64), Dense(1)};
  const FitOptions options{.epochs = 2,
                           .validation_split = 0.25,
                           .loss = [](const Outputs& y, const Tensor& target) { return 0.0 * y.tensor() + target; },
                           .shuffle_bytes = 16 * 3500};
  Blocks source(data, 999);
  const History history = fit(model, source, options);
  const detail::Split split(9001, 0.25, false, 0);
  double training = 0;
  double validation = 0;
  for (std::size_t k = 0; k < split.training_rows(); ++k) training += data.y[split.training_row(k)] / 6751;
  for (std::size_t k = 0; k < split.validation_rows(); ++k) validation += data.y[split.validation_row(k)] / 2250;
  EXPECT_TRUE(all_near(history["loss"], {training, training}, 1e-12));
  EXPECT_TRUE(all_near(history["val_loss"], {validation, validation}, 1e-12));
}

TEST(Streaming, BatchesOfASortedFileAreCloseToRandomSamples) {
  constexpr std::size_t rows = 400'000;
  constexpr std::size_t batch = 256;
  const std::vector<bool> is_training(rows, true);
  detail::WindowOrder order(is_training, rows / 40, 1);
  std::array<std::vector<std::size_t>, 2> epochs;
  for (int epoch = 0; epoch < 2; ++epoch) {
    while (epochs[epoch].size() < rows) {
      const auto window = order.window_at(epoch, epochs[epoch].size());
      for (const std::size_t slot : window.slots) epochs[epoch].push_back(order.row_at(window, slot));
    }
  }
  EXPECT_NE(epochs[0], epochs[1]);
  double squares = 0;
  for (std::size_t first = 0; first + batch <= rows; first += batch)
    squares += std::pow(std::accumulate(&epochs[0][first], &epochs[0][first] + batch, 0.0) / batch / rows - 0.5, 2);
  // A random sample's mean has the variance 1 / (12 · 256). Windows of 1000 pieces add a quarter to that, and windows
  // of consecutive rows would multiply it by 256.
  EXPECT_LT(squares / (static_cast<double>(rows) / batch) * 12 * batch, 1.6);
  std::ranges::sort(epochs[0]);
  EXPECT_EQ(std::ranges::adjacent_find(epochs[0]), epochs[0].end());
  EXPECT_EQ(epochs[0].back(), rows - 1);
}

TEST(Streaming, ARunResumesToTheSameBitsWithBlocksOfAnotherSize) {
  const Forked data(500);
  const Folder folder;
  const auto train = [&](Model& model, std::size_t block_rows, std::int64_t stop, std::size_t bytes = 16 * 50) {
    Blocks source(data, block_rows);
    return fit(
        model, source,
        {.epochs = 3, .validation_split = 0.1, .callbacks = {StopAt(stop)}, .resume = true, .shuffle_bytes = bytes});
  };
  Model straight = small_model();
  const History expected = train(straight, 500, -1);
  for (const int stop : {1, 7, 15, 22}) {
    Model model = small_model();
    train(model, 41, stop);
    save(folder / "run.h5", model);
    Model resumed = load(folder / "run.h5");
    EXPECT_TRUE(throws([&] { train(resumed, 41, -1, 16 * 60); }, {"cannot resume", "window_rows 50"}));
    EXPECT_EQ(train(resumed, 300, -1).series, expected.series);
    EXPECT_EQ(weights_of(resumed), weights_of(straight));
  }
}

TEST(Streaming, ABadRowIsNamed) {
  Forked data(500);
  Model model = small_model();
  const auto train = [&] {
    Blocks source(data, 100);
    fit(model, source, {.epochs = 1, .shuffle_bytes = 16 * 50});
  };
  train();
  data.y[321] = NAN;
  EXPECT_TRUE(throws<DataError>(train, {"begins at row 300", "NaN at row 21"}));
  data.y[321] = 1e30;
  EXPECT_TRUE(throws<NumericError>(train, {"loss of row 321"}));
}

}  // namespace
}  // namespace mixden::test
