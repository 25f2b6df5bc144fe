#pragma once

#include <map>
#include <set>
#include <vector>

#include "keras/config.hpp"
#include "keras/file.hpp"

namespace mixden::detail::keras {

using WeightSets = std::vector<const Weights*>;

/// Tells which of a file's weights belong to each layer of its model, however deeply nested.
class WeightIndex {
 public:
  /// The file and the model's JSON must outlive the index.
  WeightIndex(const File& file, const Entry& model);

  /// The layer's weights, which now count as used.
  const WeightSets& take(const Entry& layer);
  /// Throws DataError for weights that no layer took.
  void check_rest() const;

  /// The name of the layer that the weights belong to, or empty.
  std::string owner(const Weights& weights) const;

 private:
  using Path = std::vector<std::string>;

  void list_by_class(const Entry& model, const Path& prefix);
  void place_by_class(const Entry& layer, const Path& path);
  std::vector<Entry> earlier_mentions(const Entry& layer) const;

  void place_by_name(const Entry& layer, const WeightSets& group, const Entry* parent);

  const File& file_;
  std::map<const Json*, WeightSets> places_;
  std::multimap<std::string, Entry> seen_;
  std::set<const Weights*> taken_;
};

}  // namespace mixden::detail::keras
