#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace mixden::cli {

/// Gives a parsed command the options of a --config file: a JSON object whose keys are long options without their
/// dashes. The command line wins, also with an option that excludes one of the file's. Throws UsageError for an
/// unknown option or a wrong value, and DataError or FileError for a bad file.
void apply_config(CLI::App& command, const std::string& path);

}  // namespace mixden::cli
