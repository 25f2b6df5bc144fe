#pragma once

#include "distributions/law.hpp"

namespace mixden::detail {

/// There is a law for each component, or one for all. Parameters: the weights, then those of each component in turn.
class MixtureLaw : public Law {
 public:
  MixtureLaw(int count, std::vector<LawPointer> laws);

  std::string name() const override;
  int arity() const override { return arity_; }
  Measure measure() const override { return measure_; }
  bool accepts(const double* p) const override;
  Interval support(const double* p) const override;
  bool is_whole(const double* p) const override;
  double period(const double* p) const override;
  double log_prob(const double* p, double x, Part part) const override;
  double log_tail(const double* p, double x, Tail tail) const override;
  double guess(const double* p, Level level) const override;
  void add_knots(const double* p, std::span<const Level> levels, std::vector<double>& knots) const override;
  void add_atoms(const double* p, Interval window, std::vector<Atom>& atoms) const override;
  double average(const double* p, const std::function<double(double)>& function) const override;
  double excess(const double* p, double x, Side side) const override;

 protected:
  int size() const { return count_; }

  /// Visits the components whose weight is not 0.
  template <class Visit>
  void each(const double* p, const Visit& visit) const {
    const double* own = p + count_;
    for (int k = 0; k < count_; ++k) {
      const Law& law = *laws_[laws_.size() == 1 ? 0 : k];
      if (p[k] != 0) visit(p[k], law, own);
      own += law.arity();
    }
  }

 private:
  template <class Term>
  double weigh(const double* p, const Term& term) const;
  template <class Term>
  double log_average(const double* p, const Term& term) const;

  int count_;
  std::vector<LawPointer> laws_;
  Measure measure_;
  int arity_ = 0;
};

/// A MixtureLaw, or its quicker form if the mixture is flat.
LawPointer mixture_law(int count, std::vector<LawPointer> components);

}  // namespace mixden::detail
