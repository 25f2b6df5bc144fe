#pragma once

#include <atomic>
#include <exception>

namespace mixden::detail {

/// Not an Error, so that nothing takes it for a failure to recover from.
struct Interrupted final : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

/// Lets another thread end a long call by setting a flag. Within this object's scope, the work of this thread and of
/// its helpers then soon throws Interrupted. A model that was training may be left half-way through a step.
class Interruptible {
 public:
  /// With a null flag nothing interrupts.
  explicit Interruptible(const std::atomic<bool>* flag);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  /// The flag of this thread's innermost scope, to hand on to helpers. Null outside any scope.
  static const std::atomic<bool>* flag();
  /// Throws Interrupted if that flag is set.
  static void check();

 private:
  const std::atomic<bool>* outer_;
};

}  // namespace mixden::detail
