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
  /// `task` is what src/data/mixden_arrow/main.cpp takes. Throws FileError, which starts with `purpose` and says how to
  /// get the program, if there is none.
  ArrowProcess(std::string task, int descriptor, std::string_view purpose);

  /// Both throw DataError with the reason alone if the program has failed.
  void send(const Message& message);
  Message receive();

 private:
  File socket_;
  ChildProcess child_;
};

}  // namespace mixden::detail
