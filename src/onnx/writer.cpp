#include "onnx/writer.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "core/fail.hpp"
#include "core/files.hpp"

// The program that the build made of writer/main.cpp.
asm(".pushsection .rodata\n"
    "mixden_onnx_writer_begin: .incbin \"" MIXDEN_ONNX_WRITER
    "\"\n"
    "mixden_onnx_writer_end:\n"
    ".popsection");
extern "C" {
[[gnu::visibility("hidden")]] extern const char mixden_onnx_writer_begin[];
[[gnu::visibility("hidden")]] extern const char mixden_onnx_writer_end[];
}

namespace mixden::detail::onnx {
namespace {

constexpr const char* program_name = "mixden-onnx-writer";

[[noreturn]] void cannot_start(int error) {
  fail<FileError>("cannot start the process that runs ONNX's library: {}", std::generic_category().message(error));
}

/// Unlike a pipe, it takes any amount while nobody reads.
File file_in_memory(std::string_view content = {}) {
  File file(memfd_create(program_name, MFD_CLOEXEC), program_name);
  if (file.descriptor() < 0) cannot_start(errno);
  file.write(content);
  lseek(file.descriptor(), 0, SEEK_SET);
  return file;
}

std::string path_of(const File& file) { return fmt::format("/proc/self/fd/{}", file.descriptor()); }

/// The streams are its standard input, output and error.
void run(const File& program, const std::array<File, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int k = 0; k < std::ssize(streams); ++k) posix_spawn_file_actions_adddup2(&actions, streams[k].descriptor(), k);
  std::string name = program_name;
  const std::array<char*, 2> arguments{name.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, path_of(program).c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start(error);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

std::string checked_file(std::string_view model) {
  const std::array streams{file_in_memory(model), file_in_memory(), file_in_memory()};
  run(file_in_memory({mixden_onnx_writer_begin, mixden_onnx_writer_end}), streams);
  // A program that ignores SIGCHLD gets no exit status, so the child reports in words.
  const std::string report = read_all(path_of(streams[2]));
  if (!report.ends_with("written"))
    fail<FileError>("ONNX's library did not write the model: {}", report.empty() ? "it was stopped" : report);
  return read_all(path_of(streams[1]));
}

}  // namespace mixden::detail::onnx
