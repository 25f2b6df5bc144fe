#include "distributions/law.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "core/buffer.hpp"
#include "core/fail.hpp"
#include "graph/kernel.hpp"

namespace mixden::detail {
namespace {

class QuantileKernel final : public Kernel {
 public:
  explicit QuantileKernel(LawPointer law) : law_(std::move(law)) {}

  std::string name() const override { return "quantile " + law_->name(); }
  bool accepts(int arguments) const override { return arguments == law_->arity() + 1; }
  bool is_differentiable() const override { return false; }

  void run(DType dtype, const Lines& lines, void* scratch) const override {
    const std::span arguments(static_cast<double*>(scratch), lines.inputs);
    for (int i = 0; i < lines.items; ++i) {
      void* const* item = lines.item<void>(i);
      for (std::size_t row = 0; row < lines.rows; ++row) {
        for (int k = 0; k < lines.inputs; ++k) arguments[k] = read(dtype, item[k], row);
        const double probability = arguments.back();
        const bool valid = probability >= 0 && probability <= 1 &&
                           std::ranges::none_of(arguments, [](double x) { return std::isnan(x); });
        write(dtype, item[lines.inputs], row, valid ? law_->quantile(arguments.data(), probability) : NAN);
      }
    }
  }

 private:
  LawPointer law_;
};

}  // namespace

Words::Words(std::string_view text) : rest_(text) {
  // This also bounds how deeply laws nest.
  constexpr std::size_t longest = 4096;
  if (text.size() > longest) fail<DataError>("a kernel's name is longer than {} bytes", longest);
}

std::string_view Words::next() {
  const std::string_view word = rest_.substr(0, rest_.find(' '));
  rest_.remove_prefix(std::min(rest_.size(), word.size() + 1));
  return word;
}

int Words::count() {
  const std::string_view word = next();
  int value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (end != word.data() + word.size() || value < 1) fail<DataError>("\"{}\" in a kernel's name is not a count", word);
  return size_of({value});
}

std::shared_ptr<const Kernel> quantile_kernel(LawPointer law) {
  return std::make_shared<QuantileKernel>(std::move(law));
}

}  // namespace mixden::detail
