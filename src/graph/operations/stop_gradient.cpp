#include "core/fail.hpp"
#include "core/shapes.hpp"
#include "graph/lowering.hpp"
#include "graph/operations/registry.hpp"
#include "mixden/operations.hpp"

namespace mixden {
namespace detail {
namespace {

/// The input. With a reason, a gradient through it is an error.
class StopGradient final : public Operation {
 public:
  explicit StopGradient(std::string reason) : reason_(std::move(reason)) {}

  std::string_view name() const override { return "stop_gradient"; }
  void save(const Node& /*node*/, NodeWriter& fields) const override { fields.text("name", reason_); }
  Form form(const Tensors& inputs) const override { return form_of(inputs, 1, 1); }
  std::vector<int> sources(const Node& node) const override { return iota(node.size); }

  Tensor expanded(const Tensors& /*inputs*/) const override {
    if (!reason_.empty()) fail<ArgumentError>("a formula refuses a gradient: {}", reason_);
    return {};
  }

  bool passes_gradient(std::size_t /*input*/) const override { return !reason_.empty(); }
  void carry_back(const Tensor& /*y*/, const Tensor& /*g*/, Backward& /*backward*/) const override {
    fail<ArgumentError>("no gradient is available: {}", reason_);
  }

  Slot lower_shared(const Tensor& tensor, Lowering& lowering) const override {
    return lowering.slot_of(tensor.node().input(0));
  }

 private:
  std::string reason_;
};

}  // namespace

Tensor ops::read_stop_gradient(const SavedNode& saved) {
  return make_node<StopGradient>(saved.inputs(), saved.has("name") ? saved.text("name") : "");
}

}  // namespace detail

Tensor stop_gradient(const Tensor& x) { return detail::make_node<detail::StopGradient>({x}, ""); }

Tensor refuse_gradient(const Tensor& x, const std::string& reason) {
  return detail::make_node<detail::StopGradient>({x}, reason.empty() ? "it was refused" : reason);
}

}  // namespace mixden
