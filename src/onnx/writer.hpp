#pragma once

#include <string>
#include <string_view>

namespace mixden::detail::onnx {

/// The bytes of an ONNX file, for a ModelProto in protobuf's text format. Throws FileError if ONNX's library is not
/// installed, or does not accept the model.
///
/// That library runs in a child process, because it cannot share one safely. Protobuf aborts when a second copy of
/// ONNX, such as Python's `onnx`, registers its messages, and two versions of protobuf, such as the system's and
/// Arrow's, take each other's symbols. The child's program is part of mixden's library, so that there is no further
/// file to install or to find.
std::string checked_file(std::string_view model);

}  // namespace mixden::detail::onnx
