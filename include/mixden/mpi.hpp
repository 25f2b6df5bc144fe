#pragma once

#include <memory>

#include "mixden/cluster.hpp"

namespace mixden {

/// All the processes that `mpirun` started. It needs the CMake target `mixden::mpi`.
///
///     md::MpiCluster cluster;
///     md::fit(model, cluster.share(x), cluster.share(y), {.cluster = &cluster});
///     if (cluster.rank() == 0) md::save("model.h5", model);
class MpiCluster final : public Cluster {
 public:
  /// Starts MPI, unless the program already has. Use the cluster from the thread that started MPI.
  MpiCluster();
  /// Waits for the other ranks, and ends MPI if the constructor started it.
  ~MpiCluster() override;

  int rank() const override;
  int size() const override;

 private:
  void all_reduce(std::span<double> values) override;
  void all_reduce(std::span<float> values) override;
  std::vector<std::string> all_gather(const std::string& text) override;

  struct World;
  std::unique_ptr<World> world_;
};

}  // namespace mixden
