#include "cli/commands.hpp"

namespace mixden::cli {

int export_model(const ExportArguments& /*arguments*/) { throw UsageError("this build cannot export"); }

}  // namespace mixden::cli
