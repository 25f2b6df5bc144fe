#pragma once

#include <arrow/status.h>
#include <unistd.h>

#include <string_view>

// The program is given the open file and a socket to the library, and never opens a path itself.
namespace mixden::detail {

inline constexpr int file_descriptor = STDIN_FILENO;
inline constexpr int socket_descriptor = STDOUT_FILENO;

/// Sends the schema and the batches. The task is read-parquet, or for Arrow's own forms read-file or read-stream.
arrow::Status read_file(std::string_view task);

/// The task write-parquet: receives blocks of predictions until the message `end`, and writes them.
arrow::Status write_parquet();

}  // namespace mixden::detail
