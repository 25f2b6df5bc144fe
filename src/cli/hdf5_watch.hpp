#pragma once

#include <ctime>
#include <functional>
#include <memory>
#include <string>

#include "mixden/table.hpp"

namespace mixden::cli {

/// Other programs' HDF5 files have no checksums, and a damaged one can crash the HDF5 library or keep it in a loop.
/// While a watch exists, such a crash or loop ends the tool with an error that names the file. For the main thread
/// only.
class Hdf5Watch {
 public:
  explicit Hdf5Watch(const std::string& path);
  Hdf5Watch(const Hdf5Watch&) = delete;
  Hdf5Watch& operator=(const Hdf5Watch&) = delete;
  ~Hdf5Watch();

 private:
  timer_t timer_{};
  bool has_timer_ = false;
};

template <class Read>
auto watched(const std::string& path, const Read& read) {
  const Hdf5Watch watch(path);
  return read();
}

/// The table that `open` gives, with every read under a watch.
std::unique_ptr<TableSource> watched_table(const std::string& path,
                                           const std::function<std::unique_ptr<TableSource>()>& open);
std::unique_ptr<TableSource> open_watched_table(const std::string& path, const ReadOptions& options);

}  // namespace mixden::cli
