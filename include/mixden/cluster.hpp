#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "mixden/rows.hpp"

namespace mixden {

/// Processes that train one model together, each on its share of the rows. `MpiCluster`, in mixden/mpi.hpp, is one.
///
/// Every rank makes the same calls in the same order. If one fails or leaves, the others throw an Error that names it
/// at their next call, instead of waiting for ever; after that the cluster cannot be used.
class Cluster {
 public:
  Cluster() = default;
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  virtual ~Cluster() = default;

  /// This process's number, from 0 to `size()` − 1.
  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// This rank's block of consecutive rows from a table that all ranks hold.
  Rows share(const Rows& all) const;

  /// Replaces each value with its sum over the ranks.
  void sum(std::span<double> values);
  void sum(std::span<float> values);
  /// Every rank's text, in the order of the ranks.
  std::vector<std::string> gather(const std::string& text);

  /// Runs the action on every rank. If the action throws on one rank, the others throw too, with that message.
  void together(const std::function<void()>& action);

 protected:
  /// Replaces each value with its sum over the ranks. Every rank must get the same bits.
  virtual void all_reduce(std::span<double> values) = 0;
  virtual void all_reduce(std::span<float> values) = 0;
  virtual std::vector<std::string> all_gather(const std::string& text) = 0;

  /// Tells the other ranks that this one is leaving. A derived class's destructor must call it.
  void leave() noexcept;

 private:
  enum class Call { sum_float64, sum_float32, gather, end, fail, leave };

  void meet(Call call, std::size_t count, std::span<double> few = {}, const std::string& message = {});
  void report(Call call, const std::string& message) noexcept;

  /// Once a rank has failed or left, the message that every later call throws.
  std::string failure_;
};

}  // namespace mixden
