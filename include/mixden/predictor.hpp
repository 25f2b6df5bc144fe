#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mixden/model.hpp"

namespace mixden {

/// A model's answers for one row at a time, for control loops. A predictor is immutable and has its own copy of the
/// weights, so threads share it freely, also while the model trains on.
///
///     const md::Predictor predictor(model);
///     md::Predictor::Workspace workspace(predictor);   // one for each thread
///     double upper = workspace.quantile(x, 0.95)[0];
class Predictor {
 public:
  /// Throws ArgumentError unless the model has one output, a distribution, and takes no sequences.
  explicit Predictor(const Model& model);

  /// One of the distribution's parameters within `Workspace::parameters`.
  struct Field {
    /// The positions of the parts that lead to the parameter, then its name: "1/loc" is the locations of a mixture.
    std::string path;
    Shape shape;
    std::size_t offset;
  };
  const std::vector<Field>& layout() const;
  /// The field at a path. If there is none, throws an ArgumentError that lists the paths.
  const Field& field(const std::string& path) const;

  /// A view of numbers in a workspace, which the next call of the same query overwrites. Reading it after that throws
  /// ArgumentError, so copy what you keep. The workspace must outlive it.
  class Answer {
   public:
    std::size_t size() const { return values_.size(); }
    /// Throws ArgumentError if there is no such value.
    double operator[](std::size_t index) const;
    const double* begin() const;
    const double* end() const { return begin() + size(); }

    /// \cond
    Answer(std::span<const double> values, const std::size_t& calls) : values_(values), calls_(&calls), call_(calls) {}
    /// \endcond

   private:
    std::span<const double> values_;
    const std::size_t* calls_;
    std::size_t call_;
  };

  /// One thread's memory. Its calls run on that thread, with no allocation, lock or system call, unless they throw.
  ///
  /// `x` is one row, or one column, with the values of all inputs in order. The queries mean and throw the same as
  /// those of Distribution. A query that needs Monte Carlo is an ArgumentError, and one that needs quadrature
  /// allocates.
  class Workspace {
   public:
    explicit Workspace(const Predictor& predictor);
    Workspace(Workspace&&) noexcept;
    Workspace& operator=(Workspace&&) noexcept;
    ~Workspace();

    /// All parameters, as `layout` lists them.
    Answer parameters(const Rows& x);
    double log_prob(const Rows& x, const Rows& y);
    Answer sample(const Rows& x, Generator& generator);
    Answer mean(const Rows& x);
    /// The highest mode. For mixtures of normals or of multivariate t's, and independent blocks of those, the search
    /// climbs from the components' centres in a bounded number of steps. Other distributions use `Distribution::modes`,
    /// which allocates.
    Answer mode(const Rows& x);
    Answer quantile(const Rows& x, double probability);

   private:
    struct State;
    std::unique_ptr<State> state_;
  };

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace mixden
