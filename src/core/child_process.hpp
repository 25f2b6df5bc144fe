#pragma once

#include <sys/types.h>

#include <initializer_list>
#include <string>
#include <vector>

namespace mixden::detail {

/// A helper program that this process runs. The destructor kills it if it has not been waited for.
class ChildProcess {
 public:
  ChildProcess() = default;
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Runs `command`, whose first word is a path or a name in PATH. `streams` are the descriptors that become the
  /// child's standard input, output and error; those that are left out are inherited. Returns 0, or the `errno` of a
  /// failure.
  [[nodiscard]] int start(std::vector<std::string> command, std::initializer_list<int> streams);

  /// Waits for the child to end, and returns the status of waitpid(2). That is 0 if no child runs, and also in a
  /// program that ignores SIGCHLD.
  int wait();

 private:
  pid_t id_ = 0;
};

}  // namespace mixden::detail
