#pragma once

#include <memory>

#include "mixden/cluster.hpp"

namespace mixden::cli {

/// For --distributed. The tool is linked twice, so that it runs where MPI is absent: `mixden-mpi` joins the other ranks
/// here, and `mixden` becomes `mixden-mpi`, with the same arguments.
std::unique_ptr<Cluster> join_ranks(char** arguments);

}  // namespace mixden::cli
