#pragma once

#include <hdf5.h>

#include <mutex>
#include <string_view>
#include <utility>

// HDF5's C interface, made safe to use. Failures are DataErrors, to which callers add the file's name.
namespace mixden::detail::hdf5 {

[[noreturn]] void failed(std::string_view what);

template <class Status>
Status check(Status status, std::string_view what) {
  if (status < 0) failed(what);
  return status;
}

/// Owns an HDF5 identifier of any kind. A negative one, which is HDF5's failure, throws with `what`.
class Id {
 public:
  Id(hid_t id, std::string_view what) : id_(check(id, what)) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Id& operator=(Id&&) = delete;
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  /// Closes now and reports a failure, which the destructor cannot.
  void close(std::string_view what) { check(H5Idec_ref(std::exchange(id_, -1)), what); }

 private:
  hid_t id_;
};

/// While a session lives, no other thread of mixden uses HDF5, since not every build is thread-safe; and HDF5 prints no
/// errors.
class Session {
 public:
  Session();
  ~Session();

 private:
  std::lock_guard<std::mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

Id properties(hid_t list_class);
/// A list for access to links or datasets, which follows no link to another file.
Id properties_within_file(hid_t list_class);

}  // namespace mixden::detail::hdf5
