#pragma once

#include <filesystem>
#include <functional>
#include <string>

// Writing models without destroying work: neither what a file holds already, nor what is to be saved.
namespace mixden::cli {

/// A file that is absent or empty holds nothing.
bool holds_anything(const std::filesystem::path& path);

/// Throws FileError if the file holds something other than a mixden model, or a run that is unfinished and not
/// `resumed`.
void check_expendable(const std::filesystem::path& path, bool resumed = false);

/// Where a run goes that is interrupted without a checkpoint: OUTPUT.interrupted, with a number if that holds work.
std::filesystem::path interruption_file(const std::string& output);

/// Saves to `path` or, if `save` throws FileError, to a new file that only the user can read: beside it, in the current
/// folder or in the temporary one. It then tells the user. Gives the file that was written.
std::filesystem::path save_somewhere(const std::filesystem::path& path, std::string_view what,
                                     const std::function<void(const std::filesystem::path&)>& save);

}  // namespace mixden::cli
