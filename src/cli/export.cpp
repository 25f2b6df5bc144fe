#include "cli/commands.hpp"
#include "cli/hdf5_watch.hpp"
#include "cli/model_files.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "mixden/checkpoint.hpp"
#include "mixden/onnx.hpp"

namespace mixden::cli {
namespace {

/// Judges by the first bytes: protobuf writes the fields in order, and ONNX's first two are a small version and the
/// producer's name.
bool holds_onnx(const std::filesystem::path& path) {
  const std::string start = detail::read_all(path, 3);
  return start.size() >= 3 && start[0] == 0x08 && start[2] == 0x12;
}

}  // namespace

int export_model(const ExportArguments& arguments) {
  check_output(arguments.output, {arguments.model});
  if (holds_anything(arguments.output) && !holds_onnx(arguments.output)) {
    detail::fail<FileError>("will not replace {}: it is not an ONNX file. Delete it, or name another file",
                            arguments.output);
  }
  export_onnx(watched(arguments.model, [&] { return load(arguments.model); }), arguments.output,
              {.moments = !arguments.no_moments});
  return 0;
}

}  // namespace mixden::cli
