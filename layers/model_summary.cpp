#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "graph/node.hpp"
#include "graph/operations/input.hpp"
#include "layers/model.hpp"

namespace mixden {

std::string Model::summary() const {
  const detail::ModelImpl& model = body();
  std::vector<std::array<std::string, 4>> rows{{"Layer", "Kind", "Parameters", "Output"}};
  const auto add_child = [&](const std::string& path, const std::string& output) {
    const Layer& child = model.children.at(path);
    rows.push_back({path, child.kind(), std::to_string(child.parameter_count()), output});
  };
  if (model.signature) {
    for (const Tensor& input : inputs())
      rows.push_back({input_options(input.node()).name, "input", "0", to_string(input.shape())});
    for (const auto& [path, output] : model.signature->layers) add_child(path, output);
  } else {
    for (const auto& child : model.children) add_child(child.first, "");
  }

  std::array<std::size_t, 4> widths{};
  for (auto& row : rows) {
    for (std::size_t k = 0; k < row.size(); ++k)
      widths[k] = std::max(widths[k], (row[k] = detail::printable(row[k])).size());
  }
  std::string text;
  for (const auto& row : rows)
    text +=
        fmt::format("{:<{}}  {:<{}}  {:>{}}  {}\n", row[0], widths[0], row[1], widths[1], row[2], widths[2], row[3]);
  std::size_t trainable = 0;
  for (const NamedParameter& each : parameters())
    trainable += each.parameter.is_trainable() ? each.parameter.size() : 0;
  return text + fmt::format("{} parameters, {} of them trainable\n", parameter_count(), trainable);
}

}  // namespace mixden
