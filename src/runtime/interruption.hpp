#pragma once

#include <atomic>
#include <exception>

namespace mixden::detail {

/// Not an Error, so that nothing takes it for a failure to recover from.
struct Interrupted final : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

/// Lets another thread end a long call. While it lives, the work of this thread, and what that hands to helpers,
/// throws Interrupted soon after the flag is set. A model that was training may then be left half-way
/// through a step.
class Interruptible {
 public:
  /// The flag may be null.
  explicit Interruptible(const std::atomic<bool>* flag);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  static const std::atomic<bool>* flag();
  static void check();

 private:
  const std::atomic<bool>* outer_;
};

}  // namespace mixden::detail
