#pragma once

// What a program, as against the library, may need to know of HDF5's state in its process.
namespace mixden::detail::hdf5 {

/// Counts the beginnings and ends of sessions, so it is odd while HDF5 is at work. A signal handler may call it.
unsigned session_clock();

/// For a program's start. After a damaged file, HDF5 1.10 may fail to close itself at exit, and prints pages about it.
void skip_closing_at_exit();

}  // namespace mixden::detail::hdf5
