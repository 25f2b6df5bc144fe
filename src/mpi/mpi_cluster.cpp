#include <mpi.h>

#include <algorithm>
#include <numeric>

#include "mixden/error.hpp"
#include "mixden/mpi.hpp"

// MPI's default error handler ends every rank with a message, so no call's status needs a check.
namespace mixden {

struct MpiCluster::World {
  /// A duplicate of MPI_COMM_WORLD, so that our messages cannot mix with the program's own.
  MPI_Comm ranks = MPI_COMM_NULL;
  bool started_mpi = false;
  int rank = 0;
  int size = 1;

  template <class T>
  void add_up(std::span<T> values, MPI_Datatype type) const {
    // MPI takes a count as an int, so a long span goes in pieces.
    constexpr std::size_t most = std::size_t{1} << 28U;
    for (std::size_t first = 0; first < values.size(); first += most) {
      const auto count = static_cast<int>(std::min(most, values.size() - first));
      MPI_Allreduce(MPI_IN_PLACE, &values[first], count, type, MPI_SUM, ranks);
    }
  }
};

MpiCluster::MpiCluster() : world_(std::make_unique<World>()) {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (has_ended != 0) throw ArgumentError("MPI has ended and cannot start again; keep one MpiCluster for the program");
  world_->started_mpi = has_started == 0;
  if (world_->started_mpi) {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    if (level < MPI_THREAD_FUNNELED) {
      MPI_Finalize();
      throw ArgumentError("this MPI was built without support for threads (MPI_THREAD_FUNNELED), which training uses");
    }
  }
  MPI_Comm_dup(MPI_COMM_WORLD, &world_->ranks);
  MPI_Comm_set_errhandler(world_->ranks, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(world_->ranks, &world_->rank);
  MPI_Comm_size(world_->ranks, &world_->size);
}

MpiCluster::~MpiCluster() {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  if (has_ended != 0) return;
  leave();
  MPI_Comm_free(&world_->ranks);
  if (world_->started_mpi) MPI_Finalize();
}

int MpiCluster::rank() const { return world_->rank; }
int MpiCluster::size() const { return world_->size; }

void MpiCluster::all_reduce(std::span<double> values) { world_->add_up(values, MPI_DOUBLE); }
void MpiCluster::all_reduce(std::span<float> values) { world_->add_up(values, MPI_FLOAT); }

std::vector<std::string> MpiCluster::all_gather(const std::string& text) {
  const auto own_size = static_cast<int>(text.size());
  std::vector<int> sizes(size());
  MPI_Allgather(&own_size, 1, MPI_INT, sizes.data(), 1, MPI_INT, world_->ranks);
  std::vector<int> starts(size());
  std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
  std::string all(starts.back() + sizes.back(), '\0');
  MPI_Allgatherv(text.data(), own_size, MPI_CHAR, all.data(), sizes.data(), starts.data(), MPI_CHAR, world_->ranks);
  std::vector<std::string> texts(size());
  for (int k = 0; k < size(); ++k) texts[k] = all.substr(starts[k], sizes[k]);
  return texts;
}

}  // namespace mixden
