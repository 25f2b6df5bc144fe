#include "mixden/decoder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "distributions/impl.hpp"
#include "graph/gradient.hpp"
#include "graph/node.hpp"
#include "graph/simplify.hpp"
#include "layers/head.hpp"
#include "layers/one_row.hpp"

namespace mixden {

using namespace detail;

namespace {

Model model_of(const Head& head, DType dtype) {
  check_head(head);
  const Tensor outputs = Input(head.width, dtype);
  Model model(outputs, head.build(outputs));
  model.set_execution({.threads = 1});
  return model;
}

/// Gives a table of `width` columns unchanged, and cuts a flat span into rows of that width.
Rows as_table(const Rows& values, int width, std::string_view name) {
  if (values.width() == width) return values;
  if (values.width() != 1 || values.rows() % width != 0) {
    fail<ShapeError>("{} has {} row(s) of {} value(s), but the head takes rows of {}", name, values.rows(),
                     values.width(), width);
  }
  return with_type(values.dtype(), [&](auto type) {
    return Rows(static_cast<const decltype(type)*>(values.data()), values.rows() / width, width,
                width * values.row_stride(), values.row_stride());
  });
}

}  // namespace

struct [[gnu::visibility("hidden")]] Decoder::Impl {
  explicit Impl(Model head) : model(std::move(head)), outputs(model.inputs()[0]) {
    const Distribution distribution = model.outputs().distribution();
    target = Input(value_shape(distribution), distribution.dtype());
    // A head with no gradient still answers queries.
    try {
      const Tensor loss = simplify({with_rows(-sum_all(distribution.log_prob(target)))}, {})[0];
      const Tensor slope = gradients(sum_rows(loss), {outputs})[0];
      if (!slope.defined()) fail<ArgumentError>("the likelihood does not depend on the outputs");
      executor =
          Executor::create({outputs, target}, with_shared_work_done({cast(loss, float64), slope}), {.threads = 1});
      executor->prepare_single_row();
    } catch (const ArgumentError& error) {
      refusal = error.what();
    }
  }

  template <class T>
  double nll(const Rows& raw, const Rows& y, std::span<T> gradient) {
    if (!executor) fail<ArgumentError>("the decoder cannot give a gradient: {}", refusal);
    if (sizeof(T) != bytes_of(outputs.dtype()))
      fail<ArgumentError>("the decoder computes in {}, so the gradient must have that type",
                          to_string(outputs.dtype()));
    const std::array feeds{Feed{as_table(raw, outputs.size(), "the network's output"), "the network's output"},
                           Feed{as_table(y, target.size(), "the target"), "the target"}};
    const std::size_t rows = feeds[0].table.rows();
    if (feeds[1].table.rows() != rows)
      fail<ShapeError>("the target has {} row(s), but the network's output has {}", feeds[1].table.rows(), rows);
    if (gradient.size() != rows * outputs.size())
      fail<ShapeError>("the gradient has room for {} values, but there are {} outputs", gradient.size(),
                       rows * outputs.size());
    losses.resize(rows);
    const std::array<void*, 2> results{losses.data(), gradient.data()};
    executor->run({feeds, rows, nullptr, 0, results});
    for (std::size_t row = 0; row < rows; ++row) {
      const auto is_finite = [](T value) { return std::isfinite(value); };
      if (std::isfinite(losses[row]) &&
          std::ranges::all_of(gradient.subspan(row * outputs.size(), outputs.size()), is_finite))
        continue;
      fail<NumericError>(
          "the loss of row {}, or its gradient, is not finite; a scale may not be positive, or the target lie outside "
          "the support",
          row);
    }
    return std::accumulate(losses.begin(), losses.end(), 0.0);
  }

  Model model;
  Tensor outputs;
  Tensor target;
  std::unique_ptr<Executor> executor;
  std::string refusal;
  std::vector<double> losses = std::vector<double>(1);
};

Decoder::Decoder(const Head& head, DType dtype) : Decoder(model_of(head, dtype)) {}
Decoder::Decoder(const Model& model) : Workspace(Predictor(model)), impl_(std::make_unique<Impl>(model)) {}
Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

Distribution Decoder::distribution(const Rows& outputs) const {
  return impl_->model.predict(as_table(outputs, impl_->outputs.size(), "the network's output"));
}

double Decoder::nll(const Rows& outputs, const Rows& y, std::span<float> gradient) {
  return impl_->nll(outputs, y, gradient);
}
double Decoder::nll(const Rows& outputs, const Rows& y, std::span<double> gradient) {
  return impl_->nll(outputs, y, gradient);
}

}  // namespace mixden
