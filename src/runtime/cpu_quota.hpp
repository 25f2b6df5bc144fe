#pragma once

#include <filesystem>

namespace mixden::detail {

/// How many cores' worth of time a container may use; infinite without a limit. A container sees all of the machine's
/// cores, but threads beyond its quota would only wait for each other.
double cpu_quota(const std::filesystem::path& control_groups = "/sys/fs/cgroup");

}  // namespace mixden::detail
