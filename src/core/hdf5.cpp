#include "core/hdf5.hpp"

#include <atomic>
#include <cstdlib>
#include <string>

#include "core/fail.hpp"
#include "core/hdf5_process.hpp"
#include "core/text.hpp"

namespace mixden::detail::hdf5 {
namespace {

std::mutex& library_mutex() {
  static std::mutex mutex;
  return mutex;
}

constinit std::atomic<unsigned> session_ticks = 0;

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* reason) {
  if (depth == 0 && error->desc) *static_cast<std::string*>(reason) = error->desc;
  return 0;
}

}  // namespace

void failed(std::string_view what) {
  std::string reason = "no reason given";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  H5Eclear2(H5E_DEFAULT);
  // HDF5 1.10 leaks a little when it meets a damaged record, and at exit prints a page about that unless silenced.
  [[maybe_unused]] static const int once = std::atexit([] { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); });
  fail<DataError>("{} (HDF5: {})", what, printable(reason));
}

Session::Session() : lock_(library_mutex()) {
  ++session_ticks;
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Session::~Session() {
  H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
  ++session_ticks;
}

unsigned session_clock() { return session_ticks; }

void skip_closing_at_exit() { H5dont_atexit(); }

Id properties(hid_t list_class) { return {H5Pcreate(list_class), "cannot make a property list"}; }

Id properties_within_file(hid_t list_class) {
  Id list = properties(list_class);
  const auto refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t, void*) {
    return herr_t{-1};
  };
  check(H5Pset_elink_cb(list, refuse, nullptr), "cannot set up reading");
  return list;
}

}  // namespace mixden::detail::hdf5
