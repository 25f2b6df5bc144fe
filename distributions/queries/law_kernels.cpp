#include "distributions/queries/law_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "distributions/flat/flat_law.hpp"
#include "distributions/flat/quantiles_of_rows.hpp"
#include "distributions/queries/expectation.hpp"
#include "distributions/registry.hpp"
#include "graph/node.hpp"

namespace mixden::detail {
namespace {

template <Side side>
double shortfall(const Law& law, const double* p, double probability) {
  if (!domains::open_probability.contains(probability)) return NAN;
  const double edge = law.quantile(p, level_of(probability));
  if (!std::isfinite(edge)) return edge;
  return edge + law.excess(p, edge, side) / (side == Side::upper ? 1 - probability : -probability);
}

struct LawQuery {
  std::string_view name;
  double cost;
  double (*answer)(const Law& law, const double* p, double argument);
};

constexpr double search_cost = 3e3;
constexpr double quadrature_cost = 1e5;

constexpr std::array law_queries{
    LawQuery{"quantile", search_cost,
             [](const Law& law, const double* p, double probability) {
               return domains::probability.contains(probability) ? law.quantile(p, level_of(probability)) : NAN;
             }},
    LawQuery{"draw", search_cost,
             [](const Law& law, const double* p, double noise) {
               Generator generator{std::bit_cast<std::uint64_t>(noise)};
               return law.draw(p, generator);
             }},
    LawQuery{"log_cdf", search_cost,
             [](const Law& law, const double* p, double x) { return law.log_tail(p, x, Tail::at_most); }},
    LawQuery{"log_survival", search_cost,
             [](const Law& law, const double* p, double x) { return law.log_tail(p, x, Tail::above); }},
    LawQuery{"mean", quadrature_cost, [](const Law& law, const double* p, double) { return mean_of(law, p); }},
    LawQuery{"variance", quadrature_cost, [](const Law& law, const double* p, double) { return variance_of(law, p); }},
    LawQuery{"entropy", quadrature_cost, [](const Law& law, const double* p, double) { return entropy_of(law, p); }},
    LawQuery{"crps", quadrature_cost, crps_of},
    LawQuery{"lower_shortfall", quadrature_cost, shortfall<Side::lower>},
    LawQuery{"upper_shortfall", quadrature_cost, shortfall<Side::upper>}};

const LawQuery* find_query(std::string_view name) {
  const auto* found = std::ranges::find(law_queries, name, &LawQuery::name);
  return found == law_queries.end() ? nullptr : found;
}

/// A kernel that calls `answer` for one row at a time, in float64.
class RowKernel : public Kernel {
 public:
  bool is_differentiable() const final { return false; }

  void run(DType dtype, const Lines& lines, void* scratch) const final {
    const std::span arguments(static_cast<double*>(scratch), lines.inputs);
    for (int i = 0; i < lines.items; ++i) {
      void* const* item = lines.item<void>(i);
      const bool has_most = dtype == float64 && answer_most({item, 1, lines.inputs, 1, lines.rows}, scratch);
      for (std::size_t row = 0; row < lines.rows; ++row) {
        if (has_most && !std::isnan(read(dtype, item[lines.inputs], row))) continue;
        bool numbers = true;
        with_type(dtype, [&]<class T>(T) {
          for (std::size_t k = 0; k < arguments.size(); ++k) {
            arguments[k] = static_cast<const T*>(item[k])[row];
            numbers &= !std::isnan(arguments[k]);
          }
        });
        write(dtype, item[lines.inputs], row, numbers ? answer(arguments.data()) : NAN);
      }
    }
  }

 private:
  virtual double answer(const double* arguments) const = 0;
  /// May answer an item's rows together, with NaN for those that it leaves to `answer`. Returns whether it did.
  virtual bool answer_most(const Lines& /*item*/, void* /*scratch*/) const { return false; }
};

/// The arguments are the law's parameters and one more.
class QueryKernel final : public RowKernel {
 public:
  QueryKernel(const LawQuery& query, LawPointer law) : query_(query), law_(std::move(law)) {}

  std::string name() const override { return fmt::format("{} {}", query_.name, law_->name()); }
  bool accepts(int arguments) const override { return arguments == law_->arity() + 1; }
  double cost() const override { return query_.cost; }

 private:
  double answer(const double* p) const override {
    return law_->accepts(p) ? query_.answer(*law_, p, p[law_->arity()]) : NAN;
  }

  bool answer_most(const Lines& item, void* scratch) const override {
    return query_.name == "quantile" && quantiles_of_rows(runs_of(*law_), item, scratch);
  }

  const LawQuery& query_;
  LawPointer law_;
};

class DivergenceKernel final : public RowKernel {
 public:
  DivergenceKernel(LawPointer first, LawPointer second) : first_(std::move(first)), second_(std::move(second)) {}

  std::string name() const override { return fmt::format("kl_divergence {} {}", first_->name(), second_->name()); }
  bool accepts(int arguments) const override { return arguments - first_->arity() == second_->arity(); }
  double cost() const override { return quadrature_cost; }

 private:
  double answer(const double* p) const override {
    const double* q = p + first_->arity();
    return first_->accepts(p) && second_->accepts(q) ? divergence_of(*first_, p, *second_, q) : NAN;
  }

  LawPointer first_;
  LawPointer second_;
};

}  // namespace

Tensor ask_law(const PackedLaw& law, std::string_view query, const Tensor& argument) {
  return make_apply(std::make_shared<QueryKernel>(*find_query(query), law.law),
                    concatenate({law.parameters, expand_dims(cast(argument, float64), -1)}));
}

Tensor ask_divergence(const PackedLaw& p, const PackedLaw& q) {
  return make_apply(std::make_shared<DivergenceKernel>(p.law, q.law), concatenate({p.parameters, q.parameters}));
}

std::shared_ptr<const Kernel> read_law_kernel(std::string_view query, Words& words) {
  if (const LawQuery* found = find_query(query)) return std::make_shared<QueryKernel>(*found, read_law(words));
  if (query != "kl_divergence") return nullptr;
  LawPointer first = read_law(words);
  return std::make_shared<DivergenceKernel>(std::move(first), read_law(words));
}

}  // namespace mixden::detail
