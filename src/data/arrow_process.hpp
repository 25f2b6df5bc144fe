#pragma once

#include "core/child_process.hpp"
#include "core/files.hpp"
#include "data/message.hpp"

namespace mixden::detail {

/// A run of mixden-arrow, the program through which Apache Arrow's library reads or writes one file.
///
/// That library is not linked in. It takes long to load, it brings its own C++ runtime, curl and protobuf, which clash
/// with those of HDF5, ONNX or the user's program, and a damaged file may crash it.
class ArrowProcess {
 public:
  /// Starts a task of mixden_arrow/tasks.hpp on the open file `descriptor`. If the program cannot run, throws a
  /// FileError that begins with `purpose` and says how to get the program.
  ArrowProcess(std::string task, int descriptor, std::string_view purpose);

  /// If the program has failed, both throw DataError with the reason, which does not name the file.
  void send(const Message& message);
  Message receive();

 private:
  File socket_;
  ChildProcess child_;
};

}  // namespace mixden::detail
