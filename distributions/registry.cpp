#include "distributions/registry.hpp"

#include "distributions/families/normal_mixture_kernel.hpp"

namespace mixden::detail {

Distribution make_distribution(Spec spec) {
#define MIXDEN_TRY(name) \
  if (spec.kind == #name) return make_##name(std::move(spec));
  MIXDEN_DISTRIBUTIONS(MIXDEN_TRY)
#undef MIXDEN_TRY
  fail<DataError>("\"{}\" is not a known kind of distribution", spec.kind);
}

LawPointer read_law(Words& words) {
  const std::string_view first = words.next();
#define MIXDEN_TRY(name) \
  if (first == #name) return read_##name##_law(words);
  MIXDEN_LAWS(MIXDEN_TRY)
#undef MIXDEN_TRY
  fail<DataError>("\"{}\" is not a known law", first);
}

std::shared_ptr<const Kernel> kernel_named(const std::string& name) {
  Words words(name);
  const std::string_view first = words.next();
  std::shared_ptr<const Kernel> kernel;
  if (first == "normal_mixture") kernel = normal_mixture_kernel(words.count());
  if (first == "quantile") kernel = quantile_kernel(read_law(words));
  if (!kernel || !words.done()) fail<DataError>("\"{}\" is not a known kernel", name);
  return kernel;
}

}  // namespace mixden::detail
