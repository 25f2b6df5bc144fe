#pragma once

#include <filesystem>

#include "core/json.hpp"
#include "mixden/keras.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {

inline std::string fixture(const std::string& name) { return source_file("tests/data/keras/" + name); }

/// A model file, and what Keras gave for it, as scripts/check_keras.py writes them.
class KerasCase {
 public:
  explicit KerasCase(const std::filesystem::path& file)
      : path(file), json(detail::Json::parse(read_file(std::filesystem::path(file).replace_extension(".json")))) {}

  /// With the order and the layout that the case names.
  Model import() const;
  /// For one of Keras's outputs.
  std::vector<double> expected(std::size_t output = 0) const { return json["outputs"][output]["values"]; }
  Outputs run(const Model& model) const;
  ::testing::AssertionResult matches(const Model& model) const;

  std::filesystem::path path;
  detail::Json json;
};

/// The one of that name in tests/data/keras/cases.
inline KerasCase sample(const std::string& name) { return KerasCase(fixture("cases/" + name)); }

}  // namespace mixden::test
