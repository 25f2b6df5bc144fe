#include "mixden/fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/notices.hpp"
#include "training/gradient_sum.hpp"
#include "training/progress_bar.hpp"
#include "training/run_state.hpp"

namespace mixden {

using namespace detail;

namespace {

/// Every change of position is made before the callbacks hear of it, so a save from any of them can be resumed.
class Run final : public Training {
 public:
  Run(Model& model, Problem& problem, const FitOptions& options)
      : model_(model),
        problem_(problem),
        cluster_(options.cluster),
        state_(model, problem, options),
        at_(state_.position) {
    if (cluster_) {
      const auto& [data, loss, settings] = problem.identity();
      expect_same_start(*cluster_, model,
                        fmt::format("loss {}, step {}, last epoch {}, {}", loss, at_.step, at_.last_epoch, settings));
    }
    const bool shows = options.progress.value_or(options.notify || is_error_stream_a_terminal());
    if (rank() != 0 || !shows) return;
    bar_.emplace(Notices(options.notify, true), [this] {
      const double within_epoch = static_cast<double>(at_.batch) / static_cast<double>(problem_.batches());
      return progress_bar(*this, at_.first_epoch, at_.last_epoch, within_epoch);
    });
  }

  void train() {
    // A mistake in a callback's `track` should fail now, not at the first save.
    state_.snapshot();
    model_.body().live_training = [this] { return state_.snapshot(); };
    const auto leave = [&] {
      model_.body().live_training = nullptr;
      if (has_trained_ || state_.is_resumed) model_.body().training.replace(state_.snapshot());
    };
    try {
      for (const AnyCallback& callback : state_.callbacks) callback->on_begin(*this);
      loop();
      for (const AnyCallback& callback : state_.callbacks) callback->on_end(*this);
    } catch (...) {
      leave();
      throw;
    }
    leave();
  }

  Model& model() override { return model_; }
  Optimizer& optimizer() override { return state_.optimizer; }
  const History& history() const override { return state_.history; }
  std::int64_t epoch() const override { return at_.epoch; }
  std::int64_t step() const override { return at_.step; }
  double batch_loss() const override { return at_.batch_loss; }
  bool is_resumed() const override { return state_.is_resumed; }
  int rank() const override { return cluster_ ? cluster_->rank() : 0; }
  void stop() override { is_stopped_ = true; }
  void finish() override { at_.finished = true; }
  bool is_complete() const override { return at_.finished || at_.epoch >= at_.last_epoch; }

 private:
  void loop() {
    for (;;) {
      tell_callbacks();
      if (cluster_) agree_on_ending();
      // An epoch whose last batch is done is closed first, also when the run is to stop.
      const bool epoch_is_done = at_.batch == problem_.batches();
      if (!epoch_is_done && (is_complete() || is_stopped_)) return;
      try {
        epoch_is_done ? close_epoch() : take_step();
      } catch (const NumericError& error) {
        fail<NumericError>("training failed in epoch {}, {}: {}", at_.epoch + 1,
                           epoch_is_done ? "at its end" : fmt::format("step {}", at_.step + 1), error.what());
      }
      if (bar_) bar_->update();
    }
  }

  /// A signal or a clock may make a callback stop the run on one rank alone, so the ranks vote.
  void agree_on_ending() {
    std::array votes{is_stopped_ ? 1.0 : 0.0, at_.finished ? 1.0 : 0.0};
    cluster_->sum(votes);
    is_stopped_ = votes[0] > 0;
    at_.finished = votes[1] > 0;
  }

  void take_step() {
    if (state_.average) state_.average->show(false);
    sums_ = at_.sums;
    const Gradients gradients = problem_.run_batch(at_.epoch, at_.batch, at_.step, sums_);
    if (gradients.program().items()->empty()) fail<ArgumentError>("the loss depends on no trainable parameter");
    if (state_.average) state_.average->before_step(gradients.program().items());
    state_.optimizer.step(gradients);
    if (state_.average) state_.average->after_step(gradients.program());
    at_.sums.swap(sums_);
    at_.batch_loss = gradients.loss();
    ++at_.batch;
    ++at_.step;
    at_.event = Position::step_end;
    has_trained_ = true;
  }

  void close_epoch() {
    if (state_.average) state_.average->show(true);
    check_weights(model_);
    const std::vector<double> validation = problem_.validates() ? problem_.validate() : std::vector<double>();
    auto& series = state_.history.series;
    const auto record = [&](const std::string& name, double value) {
      series[name].resize(at_.epoch, NAN);
      series[name].push_back(value);
    };
    for (std::size_t k = 0; k < at_.sums.size(); ++k) {
      record(problem_.series()[k], std::exchange(at_.sums[k], 0) / static_cast<double>(problem_.training_rows()));
      if (!validation.empty()) record("val_" + problem_.series()[k], validation[k]);
    }
    record("learning_rate", state_.optimizer.learning_rate());
    ++at_.epoch;
    for (auto& [name, values] : series) values.resize(at_.epoch, NAN);
    at_.batch = 0;
    at_.event = Position::epoch_end;
    has_trained_ = true;
  }

  void tell_callbacks() {
    if (at_.event == Position::no_event) return;
    while (at_.told < std::ssize(state_.callbacks)) {
      Callback& callback = *state_.callbacks[at_.told++];
      at_.event == Position::step_end ? callback.on_step_end(*this) : callback.on_epoch_end(*this);
    }
    at_.event = Position::no_event;
    at_.told = 0;
  }

  Model& model_;
  Problem& problem_;
  Cluster* cluster_;
  RunState state_;
  Position& at_;
  /// The epoch's sums with the present batch, which count only once its step is taken.
  std::vector<double> sums_;
  bool is_stopped_ = false;
  bool has_trained_ = false;
  std::optional<Progress> bar_;
};

template <class MakeProblem>
History solve(Model& model, const FitOptions& options, MakeProblem make_problem) {
  History history;
  const auto train = [&] {
    require(options.epochs > 0, "epochs", options.epochs, "positive");
    if (model.body().live_training) fail<ArgumentError>("the model is already being trained");
    Problem problem = make_problem();
    Run run(model, problem, options);
    run.train();
    history = run.history();
  };
  options.cluster ? options.cluster->together(train) : train();
  return history;
}

}  // namespace

History fit(Model& model, const Feeds& x, const Feeds& y, const FitOptions& options) {
  return solve(model, options, [&] { return Problem(model, {x, y, options.sample_weights}, nullptr, options); });
}

History detail::fit_drawn(Model& model, const DrawnRows& rows, const FitOptions& options) {
  return solve(model, options, [&] { return Problem(model, rows, options); });
}

History fit(Model& model, RowSource& source, const FitOptions& options) {
  return solve(model, options, [&] {
    require(options.shuffle_bytes > 0, "shuffle_bytes", options.shuffle_bytes, "positive");
    if (options.sample_weights.width() > 0) fail<ArgumentError>("a source's sample weights belong in its blocks");
    const std::optional<RowBlock> first = source.next();
    if (!first) fail<DataError>("the source gave no block of rows");
    return Problem(model, *first, &source, options);
  });
}

}  // namespace mixden
