#pragma once

#include "mixden/restore_options.hpp"
#include "state/archive.hpp"

namespace mixden::detail {

enum class Settings { kept, filled };

/// Fills the part of a tree that lies within `roots` from an archive. The tree's stores must be closed. Unless the
/// options allow a partial fill, nothing changes if the report is not complete.
RestoreReport fill(const Tree& tree, const std::vector<std::string>& roots, const Archive& archive,
                   const RestoreOptions& options = {}, Settings settings = Settings::kept);

/// Fills one module from entries whose paths start at it. Throws FileError, which begins with `what`, if they differ.
void fill(Module& module, Entries entries, Settings settings, std::string_view what);

/// The lines of a report that tell what differs.
std::string differences(const RestoreReport& report);

}  // namespace mixden::detail
