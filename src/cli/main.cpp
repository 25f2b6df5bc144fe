#include <fcntl.h>
#include <fmt/core.h>
#include <tbb/global_control.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "cli/arguments.hpp"
#include "cli/guard.hpp"
#include "cli/output.hpp"
#include "cli/ranks.hpp"
#include "cli/usage.hpp"
#include "core/hdf5_process.hpp"

namespace mixden::cli {
namespace {

int run(int argc, char** argv, std::unique_ptr<Cluster>& cluster) {
  const Invocation invocation = parse_arguments(argc, argv);
  std::optional<tbb::global_control> limit;
  if (invocation.threads > 0) limit.emplace(tbb::global_control::max_allowed_parallelism, invocation.threads);
  if (!invocation.is_distributed) return invocation.run(nullptr);
  cluster = join_ranks(argv);
  int status = 0;
  cluster->together([&] { status = invocation.run(cluster.get()); });
  return status;
}

/// Opens /dev/null in place of a closed standard stream, whose number the next file would otherwise take, along with
/// what is printed. It is opened in the wrong direction, so that using the stream still fails.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace
}  // namespace mixden::cli

int main(int argc, char** argv) {
  using namespace mixden::cli;
  occupy_closed_streams();
  mixden::detail::hdf5::skip_closing_at_exit();
  // A write past the file size limit should fail with a message, not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  // The cluster outlives the message, since mpirun ends every rank once one has exited. Rank 0 hears of any rank's
  // failure.
  std::unique_ptr<mixden::Cluster> cluster;
  const auto complain = [&](const std::string& message) {
    if (!cluster || cluster->rank() == 0) tell(fmt::format("mixden: {}", message));
  };
  try {
    return run(argc, argv, cluster);
  } catch (const UsageError& error) {
    complain(fmt::format("{}\nRun with --help for more information.", error.what()));
    return bad_usage;
  } catch (const Interruption& interruption) {
    if (cluster && cluster->rank() != 0) return 0;
    tell(interruption.what());
    return interruption.status;
  } catch (const std::bad_alloc&) {
    complain("there is not enough memory");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return bad_input;
}
