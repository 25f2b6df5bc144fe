#include "distributions/registry.hpp"

#include "core/text.hpp"
#include "distributions/families/normal.hpp"
#include "distributions/numerics/special.hpp"
#include "distributions/queries/law_kernels.hpp"

namespace mixden::detail {
namespace {

LawPointer read_law_named(std::string_view first, Words& words) {
#define MIXDEN_TRY(name) \
  if (first == #name) return read_##name##_law(words);
  MIXDEN_LAWS(MIXDEN_TRY)
#undef MIXDEN_TRY
  fail<DataError>("\"{}\" is not a known law", leading_bytes(first, 60));
}

[[noreturn]] void refuse_bijector(std::string_view name) {
  fail<DataError>("\"{}\" is not a known bijector", leading_bytes(name, 60));
}

}  // namespace

Distribution make_distribution(Spec spec) {
#define MIXDEN_TRY(name) \
  if (spec.kind == #name) return make_##name(std::move(spec));
  MIXDEN_DISTRIBUTIONS(MIXDEN_TRY)
#undef MIXDEN_TRY
  fail<DataError>("\"{}\" is not a known kind of distribution", spec.kind);
}

LawPointer read_law(Words& words) {
  constexpr int deepest = 128;
  if (++words.depth > deepest) fail<DataError>("laws nest more than {} levels deep", deepest);
  LawPointer law = read_law_named(words.next(), words);
  size_of({law->arity() + 1});
  --words.depth;
  return law;
}

BijectorPointer make_bijector(std::string_view name, const Spec& spec) {
#define MIXDEN_TRY(known) \
  if (name == #known) return make_##known##_bijector(spec);
  MIXDEN_BIJECTORS(MIXDEN_TRY)
#undef MIXDEN_TRY
  refuse_bijector(name);
}

BijectorPointer read_bijector(Words& words) {
  const std::string_view name = words.next();
#define MIXDEN_TRY(known) \
  if (name == #known) return read_##known##_bijector(words);
  MIXDEN_BIJECTORS(MIXDEN_TRY)
#undef MIXDEN_TRY
  refuse_bijector(name);
}

std::shared_ptr<const Kernel> kernel_named(const std::string& name) {
  Words words(name);
  const std::string_view first = words.next();
  std::shared_ptr<const Kernel> kernel = special_kernel(first);
  if (first == "normal_mixture") kernel = normal_mixture_kernel(words.count());
  if (first == "normal_mixture_quantile") kernel = normal_mixture_quantile_kernel();
  if (first == "normal_mixture_distance") kernel = normal_mixture_distance_kernel();
  if (!kernel) kernel = read_law_kernel(first, words);
  if (!kernel || !words.done()) fail<DataError>("\"{}\" is not a known kernel", leading_bytes(name, 200));
  return kernel;
}

}  // namespace mixden::detail
