#include "cli/ranks.hpp"
#include "mixden/mpi.hpp"

std::unique_ptr<mixden::Cluster> mixden::cli::join_ranks(char** /*arguments*/) {
  return std::make_unique<MpiCluster>();
}
