#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "support/files.hpp"

namespace mixden::test {

struct Outcome {
  /// The exit status, or 128 plus the signal that ended the process.
  int status = 0;
  std::string out;
  std::string err;
};

/// A child process, started without a shell. It is killed if nobody waits for it.
class Process {
 public:
  explicit Process(std::vector<std::string> command, const std::string& input = {});
  ~Process();

  void signal(int number) const;
  Outcome wait();

 private:
  Folder streams_;
  pid_t id_ = 0;
};

Outcome run(const std::vector<std::string>& command, const std::string& input = {});
/// Runs the command-line tool.
Outcome run_mixden(std::vector<std::string> arguments, const std::string& input = {});

}  // namespace mixden::test
