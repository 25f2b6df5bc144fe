#include "data/arrow_process.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "core/fail.hpp"

namespace mixden::detail {
namespace {

constexpr std::string_view program_name = "mixden-arrow";

/// The program that MIXDEN_ARROW names, else the one beside the running program, else a bare name to be looked up in
/// PATH.
std::string find_program() {
  if (const char* const named = std::getenv("MIXDEN_ARROW"); named && *named != '\0') return named;
  std::error_code error;
  const auto beside = std::filesystem::read_symlink("/proc/self/exe", error).replace_filename(program_name);
  return !error && std::filesystem::exists(beside, error) ? beside.string() : std::string(program_name);
}

}  // namespace

ArrowProcess::ArrowProcess(std::string task, int descriptor, std::string_view purpose) {
  std::array ends{-1, -1};
  int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
  socket_ = File(ends[0], program_name);
  const File theirs(ends[1], program_name);
  const std::string program = find_program();
  if (error == 0)
    error = child_.start({program, std::move(task), std::string(Message::protocol)}, {descriptor, ends[1]});
  if (error == ENOENT && program == program_name) {
    fail<FileError>(
        "{} needs the program {}, which is built only where Apache Arrow is installed. Build mixden in the conda "
        "environment of its environment.yml, or see \"Parquet and Arrow\" in docs/installing.md",
        purpose, program_name);
  }
  if (error != 0)
    fail<FileError>("{} needs {}, which cannot run: {}", purpose, program, std::generic_category().message(error));
}

void ArrowProcess::send(const Message& message) {
  // mixden-arrow stops reading only after it has sent a failure, which `receive` throws.
  if (!message.send(socket_.descriptor())) receive();
}

Message ArrowProcess::receive() {
  std::optional<Message> message = Message::receive(socket_.descriptor());
  if (message && message->kind() == Message::Kind::failure) fail<DataError>("{}", message->take_bytes());
  if (message) return std::move(*message);
  const int status = child_.wait();
  if (!WIFSIGNALED(status)) fail<DataError>("{} ended early, with status {}", program_name, WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL) fail<DataError>("{} was killed, perhaps for lack of memory", program_name);
  fail<DataError>("Apache Arrow's library crashed with signal {}; the file may be damaged", WTERMSIG(status));
}

}  // namespace mixden::detail
