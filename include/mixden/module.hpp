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
/// Each entry then has a path, such as `encoder/kernel`. An entry that can be reached in two ways takes the path with
/// the fewest modules above it.
class Module {
 public:
  virtual ~Module() = default;

  /// Names the members. Both saving and restoring call this, so it must not change any member.
  virtual void track(Tracker& tracker) = 0;

  /// Handles to one object give the same address, so that the object is stored once.
  virtual const void* identity() const { return this; }

  /// All parameters and buffers, each once. The library's own buffers, whose names begin with a dot, are left out.
  std::vector<NamedParameter> parameters() const;
  /// The parameter or buffer at a path. If there is none, throws an ArgumentError that lists the paths.
  Parameter parameter(const std::string& path) const;
  /// The number of values in all parameters, frozen or not. Buffers do not count.
  std::size_t parameter_count() const;

  /// Draws every parameter that has an initializer afresh, from the seed and its path. A loaded or cloned model has no
  /// initializers.
  void initialize(std::uint64_t seed);
  /// Keeps all the module's parameters fixed during training, or lets them train again.
  void freeze(bool frozen = true);

 protected:
  /// Called by `freeze`, so that a module which creates parameters later can freeze those too.
  virtual void on_freeze(bool /*frozen*/) {}
};

}  // namespace mixden
