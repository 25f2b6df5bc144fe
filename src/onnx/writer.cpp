#include "onnx/writer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/child_process.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"

// Embeds the program that the build made of writer/main.cpp.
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

/// Unlike a pipe, a file in memory takes any amount while nobody reads.
File file_in_memory(std::string_view content = {}) {
  File file(memfd_create(program_name, MFD_CLOEXEC), program_name);
  if (file.descriptor() < 0) cannot_start(errno);
  file.write(content);
  lseek(file.descriptor(), 0, SEEK_SET);
  return file;
}

std::string path_of(const File& file) { return fmt::format("/proc/self/fd/{}", file.descriptor()); }

}  // namespace

std::string checked_file(std::string_view model) {
  const File input = file_in_memory(model);
  const File output = file_in_memory();
  const File messages = file_in_memory();
  const File program = file_in_memory({mixden_onnx_writer_begin, mixden_onnx_writer_end});
  ChildProcess child;
  const int error = child.start({path_of(program)}, {input.descriptor(), output.descriptor(), messages.descriptor()});
  if (error != 0) cannot_start(error);
  child.wait();
  // A program that ignores SIGCHLD gets no exit status, so the child reports in words.
  const std::string report = read_all(path_of(messages));
  if (!report.ends_with("written"))
    fail<FileError>("ONNX's library did not write the model: {}", report.empty() ? "it was stopped" : report);
  return read_all(path_of(output));
}

}  // namespace mixden::detail::onnx
