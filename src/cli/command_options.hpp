#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "cli/commands.hpp"

// The options of each subcommand, with their help. Parsing writes to the arguments, which must outlive the command.
namespace mixden::cli {

void add_options(CLI::App& command, FitArguments& arguments);
void add_options(CLI::App& command, BacktestArguments& arguments);
void add_options(CLI::App& command, ForecastArguments& arguments);
void add_options(CLI::App& command, CrossValidateArguments& arguments);
void add_options(CLI::App& command, PredictArguments& arguments);
void add_options(CLI::App& command, SampleArguments& arguments);
void add_options(CLI::App& command, EvaluateArguments& arguments);
void add_options(CLI::App& command, ExplainArguments& arguments);
void add_options(CLI::App& command, InspectArguments& arguments);
void add_options(CLI::App& command, ImportArguments& arguments);
void add_options(CLI::App& command, ExportArguments& arguments);
void add_threads_option(CLI::App& command, int& threads);

/// The long names of a command's options, without dashes in front.
std::vector<std::string> option_names(const CLI::App& command);

}  // namespace mixden::cli
