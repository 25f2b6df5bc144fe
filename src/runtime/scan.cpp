#include "runtime/scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ranges>

#include "core/hash.hpp"

namespace mixden::detail {
namespace {

std::size_t tile_size(const Tensor& tensor) { return static_cast<std::size_t>(tensor.size()) * tile_rows; }

}  // namespace

Scan::Scan(const Plan& plan, Tile& tile)
    : plan_(plan),
      tile_(tile),
      states_(plan.carries.size()),
      loads_(plan.inputs.size() + plan.carries.size()),
      stores_(plan.outputs.size() + plan.carries.size()) {
  for (const Tensor& input : plan.inputs) inputs_.emplace_back(input.dtype(), tile_size(input));
  for (const Tensor& output : plan.outputs)
    outputs_.emplace_back(output.dtype(), output.is_per_row() ? tile_size(output) : 0);
  for (std::size_t k = 0; k < inputs_.size(); ++k) loads_[k] = inputs_[k].data();
  for (std::size_t k = 0; k < plan.carries.size(); ++k) {
    has_gradients_ |= plan.carries[k].is_backward();
    if (!plan.carries[k].is_backward()) last_forward_store_ = static_cast<int>(plan.outputs.size() + k);
  }
}

void Scan::run(const Job& job) {
  assign_lanes(job);
  const std::size_t longest = lanes_[0].steps.size();
  if (longest == 0) return;
  for (std::size_t k = 0; k < states_.size(); ++k) {
    const Tensor& state = plan_.carries[k].state;
    const std::size_t size = tile_size(state) * (has_gradients_ && !plan_.carries[k].is_backward() ? longest : 1);
    if (states_[k].size() < size) states_[k] = Buffer(state.dtype(), size);
    std::memset(states_[k].data(), 0, tile_size(state) * bytes_of(state.dtype()));
  }
  if (!has_gradients_) {
    for (std::size_t index = 0; index < longest; ++index) take_step(job, index, false);
    return;
  }
  constexpr std::size_t most_record_bytes = 64 << 20;
  recorded_steps_ = tile_.record_bytes() == 0 ? 0 : std::min(longest - 1, most_record_bytes / tile_.record_bytes());
  if (const std::size_t bytes = recorded_steps_ * tile_.record_bytes(); records_.bytes() < bytes)
    records_ = Buffer(float32, bytes / sizeof(float), Buffer::Uninitialized{});
  for (std::size_t index = 0; index + 1 < longest && last_forward_store_ >= 0; ++index) take_step(job, index, true);
  for (std::size_t index = longest; index-- > 0;) take_step(job, index, false);
}

void Scan::assign_lanes(const Job& job) {
  const std::span<Lane> used = std::span(lanes_).first(job.rows);
  for (std::size_t r = 0; r < used.size(); ++r) {
    Lane& lane = used[r];
    lane.position = job.first + r;
    lane.row = job.batch.order ? job.batch.order[lane.position] : lane.position;
    lane.steps.clear();
    for (int step = 0; step < job.steps.count(); ++step) {
      if (!job.steps.is_padding(lane.row, step)) lane.steps.push_back(step);
    }
  }
  std::ranges::sort(used, {}, [](const Lane& lane) { return std::pair(-std::ssize(lane.steps), lane.position); });
}

void Scan::take_step(const Job& job, std::size_t index, bool states_only) {
  std::size_t lanes = 0;
  while (lanes < job.rows && lanes_[lanes].steps.size() > index) ++lanes;
  gather(job, index, lanes);
  for (std::size_t k = 0; k < outputs_.size(); ++k)
    stores_[k] = job.batch.results.empty() || !job.batch.results[k] ? nullptr : outputs_[k].data();
  for (std::size_t k = 0; k < states_.size(); ++k) {
    void*& load = loads_[inputs_.size() + k];
    void*& store = stores_[outputs_.size() + k];
    const Carry& carry = plan_.carries[k];
    if (has_gradients_ && !carry.is_backward()) {
      load = states_[k].data(index * tile_size(carry.state));
      store = states_only ? states_[k].data((index + 1) * tile_size(carry.state)) : nullptr;
    } else {
      load = store = states_only ? nullptr : states_[k].data();
    }
  }
  std::array<std::size_t, tile_rows> positions;
  for (std::size_t r = 0; r < lanes; ++r)
    positions[r] = job.batch.positions ? job.batch.positions[lanes_[r].position] : lanes_[r].position;
  std::byte* const record =
      index < recorded_steps_ ? static_cast<std::byte*>(records_.data()) + index * tile_.record_bytes() : nullptr;
  tile_.run(Tile::Step{loads_, stores_, mix(job.batch.noise_key, index), states_only ? last_forward_store_ : -1,
                       positions.data(), record},
            lanes, job.storages);
  if (!states_only) scatter(job, index, lanes);
}

void Scan::gather(const Job& job, std::size_t index, std::size_t lanes) {
  for (std::size_t k = 0; k < inputs_.size(); ++k) {
    const Node& input = plan_.inputs[k].node();
    const Feed& feed = job.batch.feeds[k];
    for (std::size_t r = 0; r < lanes; ++r) {
      const int first = Steps::first_column(input, lanes_[r].steps[index]);
      for (int i = 0; i < input.size; ++i) {
        const double value = feed.table(lanes_[r].row, first + i);
        if (!std::isfinite(static_cast<float>(value))) check_value(feed, lanes_[r].row, first + i, input.dtype);
        inputs_[k].set(static_cast<std::size_t>(i) * tile_rows + r, value);
      }
    }
  }
}

void Scan::scatter(const Job& job, std::size_t index, std::size_t lanes) const {
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    if (!stores_[k]) continue;
    const Buffer& lines = outputs_[k];
    const std::size_t width = lines.size() / tile_rows;
    for (std::size_t r = 0; r < lanes; ++r) {
      const std::size_t start = (job.starts[lanes_[r].position] + index) * width;
      for (std::size_t i = 0; i < width; ++i)
        write(lines.dtype(), job.batch.results[k], start + i, lines[i * tile_rows + r]);
    }
  }
}

}  // namespace mixden::detail
