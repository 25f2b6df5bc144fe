#pragma once

// HDF5's process-wide state, for the tool. A library must not change it.
namespace mixden::detail::hdf5 {

/// Counts the beginnings and ends of sessions, so it is odd while HDF5 is at work. A signal handler may call it.
unsigned session_clock();

/// Call this at a program's start. After a damaged file, HDF5 1.10 may fail to close itself at exit, and prints pages
/// about that.
void skip_closing_at_exit();

}  // namespace mixden::detail::hdf5
