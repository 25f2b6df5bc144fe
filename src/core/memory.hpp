#pragma once

namespace mixden::detail {

/// The most bytes that this process could get: the least of the machine's memory with its swap, a container's limit and
/// the process's own limits.
double memory_limit();

/// Throws ArgumentError if training would need more bytes than that. It is called before training, since the system may
/// kill a process that outgrows the memory without a word.
void require_memory_to_train(double bytes);

}  // namespace mixden::detail
