#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mixden/model.hpp"

namespace mixden {

/// A model's answers for one row at a time, for control loops. It is immutable and has its own copy of the weights,
/// so threads share it freely, also while the model trains on.
///
///     const md::Predictor predictor(model);
///     md::Predictor::Workspace workspace(predictor);   // one for each thread
///     double upper = workspace.quantile(x, 0.95)[0];
class Predictor {
 public:
  /// The model must have one output, a distribution.
  explicit Predictor(const Model& model);

  /// One of the distribution's parameters within `Workspace::parameters`.
  struct Field {
    /// The positions of the parts that lead to it, then its name: "1/loc" is the locations of a mixture.
    std::string path;
    Shape shape;
    std::size_t offset;
  };
  const std::vector<Field>& layout() const;

  /// One thread's memory. Its calls run on that thread, with no allocation, lock or system call, unless they throw.
  ///
  /// `x` is one row, or one column, with the values of all inputs in order. A span that is returned is valid until
  /// the next call of the same function. A query that needs Monte Carlo is an error, and one that needs quadrature
  /// allocates.
  class Workspace {
   public:
    explicit Workspace(const Predictor& predictor);
    Workspace(Workspace&&) noexcept;
    Workspace& operator=(Workspace&&) noexcept;
    ~Workspace();

    std::span<const double> parameters(const Rows& x);
    double log_prob(const Rows& x, const Rows& y);
    std::span<const double> sample(const Rows& x, Generator& generator);
    std::span<const double> mean(const Rows& x);
    std::span<const double> quantile(const Rows& x, double probability);

   private:
    struct State;
    std::unique_ptr<State> state_;
  };

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace mixden
