#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mixden/parameter.hpp"

namespace mixden {

class Tracker;

/// A parameter with its path from a module.
struct NamedParameter {
  std::string path;
  Parameter parameter;
};

/// Anything with state to train, save or restore. A module names that state in one place:
///
///     struct Autoencoder : md::Module {
///       md::Dense encoder{2}, decoder{10};
///       void track(md::Tracker& tracker) override {
///         tracker("encoder", encoder);
///         tracker("decoder", decoder);
///       }
///     };
///
/// Each entry then has a path, such as `encoder/kernel`. What is reached twice has the path with the fewest modules
/// above it.
class Module {
 public:
  virtual ~Module() = default;

  /// Names the members. Saving calls it too, so it must not change them.
  virtual void track(Tracker& tracker) = 0;

  /// Handles to one object give the same address, so that the object is stored once.
  virtual const void* identity() const { return this; }

  /// All parameters and buffers, each once, but for the library's own, whose names begin with a dot.
  std::vector<NamedParameter> parameters() const;
  /// Throws ArgumentError, with the paths, if there is none.
  Parameter parameter(const std::string& path) const;
  /// The number of values in parameters, buffers aside.
  std::size_t parameter_count() const;

  /// Draws every parameter that has an initializer afresh, from the seed and its path. A loaded or cloned model has no
  /// initializers.
  void initialize(std::uint64_t seed);
  /// Keeps all its parameters as they are during training, or lets them train again.
  void freeze(bool frozen = true);

 protected:
  /// Tells a module that makes its parameters later that they should be frozen.
  virtual void on_freeze(bool /*frozen*/) {}
};

}  // namespace mixden
