#include "distributions/combinators/mixture_law.hpp"

#include <algorithm>
#include <climits>

#include "distributions/flat/flat_law.hpp"
#include "distributions/registry.hpp"

namespace mixden::detail {

template <class Term>
double MixtureLaw::weigh(const double* p, const Term& term) const {
  double total = 0;
  each(p, [&](double weight, const Law& law, const double* own) { total += weight * term(law, own); });
  return total;
}

// log Σ weight · exp(term), scaled by the largest term so far.
template <class Term>
double MixtureLaw::log_average(const double* p, const Term& term) const {
  double top = -INFINITY;
  double total = 0;
  each(p, [&](double weight, const Law& law, const double* own) {
    const double value = term(law, own);
    if (value > top) {
      total = total * std::exp(top - value) + weight;
      top = value;
    } else {
      total += value == top ? weight : weight * std::exp(value - top);
    }
  });
  return top + std::log(total);
}

MixtureLaw::MixtureLaw(int count, std::vector<LawPointer> laws)
    : count_(count), laws_(std::move(laws)), measure_(laws_[0]->measure()) {
  const int copies = laws_.size() == 1 ? count : 1;
  for (const LawPointer& law : laws_) {
    arity_ = size_of({static_cast<int>(std::min<long long>(arity_ + copies * (law->arity() + 1LL), INT_MAX))});
    measure_ = combine(measure_, law->measure());
  }
}

std::string MixtureLaw::name() const {
  std::string text = fmt::format("{} {}", laws_.size() == 1 ? "mixture_same_family" : "mixture", count_);
  for (const LawPointer& law : laws_) text += fmt::format(" {}", law->name());
  return text;
}

bool MixtureLaw::accepts(const double* p) const {
  bool valid = true;
  double total = 0;
  each(p, [&](double weight, const Law& law, const double* own) {
    valid = valid && weight > 0 && law.accepts(own);
    total += weight;
  });
  return valid && std::abs(total - 1) < 1e-3;
}

Interval MixtureLaw::support(const double* p) const {
  Interval whole{INFINITY, -INFINITY};
  each(p, [&](double, const Law& law, const double* own) {
    const auto [low, high] = law.support(own);
    whole = {std::min(whole.low, low), std::max(whole.high, high)};
  });
  return whole;
}

bool MixtureLaw::is_whole(const double* p) const {
  bool whole = true;
  each(p, [&](double, const Law& law, const double* own) { whole = whole && law.is_whole(own); });
  return whole;
}

double MixtureLaw::period(const double* p) const {
  double common = -1;
  each(p, [&](double, const Law& law, const double* own) {
    const double next = law.period(own);
    common = common < 0 || common == next ? next : 0;
  });
  return common;
}

double MixtureLaw::log_prob(const double* p, double x, Part part) const {
  return log_average(p, [&](const Law& law, const double* own) { return law.log_prob(own, x, part); });
}

double MixtureLaw::log_tail(const double* p, double x, Tail tail) const {
  return std::min(log_average(p, [&](const Law& law, const double* own) { return law.log_tail(own, x, tail); }), 0.0);
}

double MixtureLaw::guess(const double* p, Level level) const {
  return weigh(p, [&](const Law& law, const double* own) { return law.guess(own, level); });
}

void MixtureLaw::add_knots(const double* p, std::span<const Level> levels, std::vector<double>& knots) const {
  each(p, [&](double, const Law& law, const double* own) { law.add_knots(own, levels, knots); });
}

void MixtureLaw::add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const {
  each(p, [&](double weight, const Law& law, const double* own) {
    const std::size_t first = atoms.size();
    law.add_atoms(own, window, atoms);
    for (Atom& atom : std::span(atoms).subspan(first)) atom.log_mass += std::log(weight);
  });
}

double MixtureLaw::average(const double* p, const std::function<double(double)>& function) const {
  return weigh(p, [&](const Law& law, const double* own) { return law.average(own, function); });
}

double MixtureLaw::excess(const double* p, double x, Side side) const {
  return weigh(p, [&](const Law& law, const double* own) { return law.excess(own, x, side); });
}

LawPointer mixture_law(int count, std::vector<LawPointer> components) {
  if (LawPointer flat = flat_law(count, components)) return flat;
  return std::make_shared<MixtureLaw>(count, std::move(components));
}

LawPointer read_mixture_same_family_law(Words& words) {
  const int count = words.count();
  return mixture_law(count, {read_law(words)});
}

LawPointer read_mixture_law(Words& words) {
  const int count = words.count();
  std::vector<LawPointer> components;
  while (std::ssize(components) < count) components.push_back(read_law(words));
  return mixture_law(count, std::move(components));
}

}  // namespace mixden::detail
