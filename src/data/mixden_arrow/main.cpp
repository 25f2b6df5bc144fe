// mixden-arrow: reads or writes one file with Apache Arrow's library. data/arrow_process.hpp says why it is a program.
#include <cstdio>
#include <cstdlib>

#include "data/message.hpp"
#include "data/mixden_arrow/tasks.hpp"

namespace mixden::detail {
namespace {

arrow::Status run(std::string_view task, std::string_view protocol) {
  if (protocol != Message::protocol) return arrow::Status::Invalid("mixden-arrow is from another release of mixden");
  try {
    return task == "write-parquet" ? write_parquet() : read_file(task);
  } catch (const std::exception& error) {
    return arrow::Status::UnknownError(error.what());
  }
}

}  // namespace
}  // namespace mixden::detail

int main(int argc, char** argv) {
  using namespace mixden::detail;
  if (argc != 3) {
    std::fputs("mixden runs this program for Parquet and Arrow files. It has no use of its own.\n", stderr);
    return 2;
  }
  // Arrow's own allocator holds on to tens of megabytes.
  setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 0);
  const arrow::Status status = run(argv[1], argv[2]);
  Message last(status.ok() ? Message::Kind::end : Message::Kind::failure);
  // The detail is the system's reason, such as a full disk.
  last.put_bytes(status.detail() ? status.message() + ": " + status.detail()->ToString() : status.message());
  return last.send(socket_descriptor) && status.ok() ? 0 : 1;
}
