#include "runtime/interruption.hpp"

#include <utility>

namespace mixden::detail {
namespace {

thread_local const std::atomic<bool>* current = nullptr;

}  // namespace

Interruptible::Interruptible(const std::atomic<bool>* flag) : outer_(std::exchange(current, flag)) {}
Interruptible::~Interruptible() { current = outer_; }

const std::atomic<bool>* Interruptible::flag() { return current; }

void Interruptible::check() {
  if (current && current->load(std::memory_order_relaxed)) throw Interrupted();
}

}  // namespace mixden::detail
