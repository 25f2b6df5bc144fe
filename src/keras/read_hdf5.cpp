#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ranges>

#include "core/hdf5.hpp"
#include "core/text.hpp"
#include "keras/file.hpp"

namespace mixden::detail::keras {
namespace {

using namespace hdf5;
using Names = std::vector<std::string>;

constexpr std::string_view damaged = "it is damaged";

Id open_image(std::string& image) {
  constexpr std::string_view problem = "it is neither an HDF5 file nor a .keras archive, or is damaged or cut short";
  if (image.empty()) fail<DataError>("it is empty");
  const Id access = properties(H5P_FILE_ACCESS);
  check(H5Pset_fapl_core(access, 4096, false), problem);
  check(H5Pset_file_image(access, image.data(), image.size()), problem);
  // The driver tries to open its name, so it gets one that cannot exist.
  return {H5Fopen("/dev/null/in memory", H5F_ACC_RDONLY, access), problem};
}

/// "dense_10" is the eleventh dense layer.
std::pair<std::string, std::size_t> class_and_counter(const std::string& name) {
  const std::size_t cut = name.find_last_not_of("0123456789");
  const bool counted = cut != std::string::npos && name[cut] == '_' && cut + 1 < name.size() && name.size() - cut < 10;
  if (!counted) return {name, 0};
  return {name.substr(0, cut), std::stoul(name.substr(cut + 1))};
}

class Reader {
 public:
  explicit Reader(std::string& image) : bytes_left_(image.size()), size_(image.size()), file_(open_image(image)) {}

  File read() {
    const Id root = open(file_, "/");
    if (const Names config = strings(root, "model_config"); !config.empty()) {
      result_.config = config[0];
      if (const Names version = strings(root, "keras_version"); !version.empty())
        result_.version = Version::of(version[0]);
      read_by_name(open(root, "model_weights"));
    } else if (H5Aexists(root, "layer_names") > 0 || H5Aexists(root, "layer_names0") > 0) {
      read_by_name(root);
    } else if (H5Lexists(root, "vars", link_access_) > 0) {
      result_.by_class = true;
      read_by_class(root, {}, 0, false);
    } else {
      fail<DataError>("Keras did not write it: it has no model_config, layer_names or vars");
    }
    return std::move(result_);
  }

 private:
  /// Keras 2 lists the layers and their weights in attributes.
  void read_by_name(const Id& model) {
    Names layers = listed(model, "layer_names");
    if (H5Lexists(model, "top_level_model_weights", link_access_) > 0) layers.emplace_back("top_level_model_weights");
    for (const std::string& layer : layers) {
      const Id group = open(model, layer);
      const std::size_t first = result_.weights.size();
      for (const std::string& name : listed(group, "weight_names")) {
        Names path{layer};
        for (const auto part : std::views::split(name, '/')) path.emplace_back(part.begin(), part.end());
        path.pop_back();
        const auto own = std::span(result_.weights).subspan(first);
        const auto found = std::ranges::find(own, path, &Weights::path);
        Weights& weights = found != own.end() ? *found : result_.weights.emplace_back(Weights{path, path, "", {}});
        weights.arrays.push_back(array(group, name));
      }
    }
  }

  /// Keras 3 has a group for each layer, with its weights under `vars` by number.
  void read_by_class(const Id& group, Weights here, int depth, bool is_attribute) {
    constexpr int max_depth = 32;
    if (depth > max_depth) fail<DataError>("its groups are nested more than {} deep", max_depth);
    Names children = members(group);
    const bool is_layer = std::ranges::count(children, "vars") > 0;
    if (depth > 0 && is_layer) {
      const Id variables = open(group, "vars");
      const Names name = strings(variables, "name");
      // Before Keras 3.6 a file has no names. The attribute that holds a layer then stands in, but a counter cannot.
      if (name.empty() && is_attribute) here.names.push_back(here.path.back());
      std::ranges::copy(name, std::back_inserter(here.names));
      Weights weights = here;
      for (std::size_t k = 0, count = members(variables).size(); k < count; ++k)
        weights.arrays.push_back(array(variables, std::to_string(k)));
      if (!weights.arrays.empty() && !weights.path.empty()) result_.weights.push_back(std::move(weights));
    }
    std::ranges::sort(children, {}, class_and_counter);
    for (const std::string& name : children) {
      if (name == "vars" || name.ends_with("optimizer") || name.ends_with("metrics")) continue;
      Weights next = here;
      const bool counts =
          name != "layers" && name != "_layer_checkpoint_dependencies" && name != "layer" && name != "cell";
      if (counts) {
        next.series = fmt::format("{}/{}/{}", here.series, here.path.empty() ? "" : here.path.back(),
                                  class_and_counter(name).first);
        next.path.push_back(name);
      }
      read_by_class(open(group, name), std::move(next), depth + 1, counts && is_layer);
    }
  }

  Id open(hid_t group, const std::string& name) {
    // Every object takes some bytes of the file, so charging for each ends a walk through groups that link in a cycle.
    spend(8);
    return {H5Oopen(group, name.c_str(), link_access_), fmt::format("cannot open \"{}\"", printable(name))};
  }

  void spend(std::size_t bytes) {
    if (bytes > bytes_left_) fail<DataError>("it declares more content than its {} bytes can hold", size_);
    bytes_left_ -= bytes;
  }

  Names members(const Id& group) const {
    H5G_info_t info{};
    check(H5Gget_info(group, &info), damaged);
    Names names;
    for (hsize_t k = 0; k < info.nlinks; ++k) {
      std::array<char, 1024> name{};
      check(H5Lget_name_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_INC, k, name.data(), name.size(), link_access_),
            damaged);
      names.emplace_back(name.data());
    }
    return names;
  }

  /// Keras cuts a long list into NAME0, NAME1 and so on.
  Names listed(const Id& object, const std::string& name) const {
    Names all = strings(object, name);
    for (int k = 0; H5Aexists(object, fmt::format("{}{}", name, k).c_str()) > 0; ++k)
      std::ranges::copy(strings(object, fmt::format("{}{}", name, k)), std::back_inserter(all));
    return all;
  }

  /// Empty if the attribute is absent.
  Names strings(const Id& object, const std::string& name) const {
    if (check(H5Aexists(object, name.c_str()), damaged) == 0) return {};
    const std::string problem = fmt::format("its attribute {} is damaged", name);
    const Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), problem);
    const Id type(H5Aget_type(attribute), problem);
    const std::size_t count = check(H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute), problem)), problem);
    if (count == 0) return {};
    const std::size_t width = H5Tget_size(type);
    if (H5Tget_class(type) != H5T_STRING || width == 0 || count > size_ / width) fail<DataError>("{}", problem);
    Names result;
    if (H5Tis_variable_str(type) > 0) {
      std::vector<char*> texts(count);
      check(H5Aread(attribute, type, texts.data()), problem);
      for (char* text : texts) {
        result.emplace_back(text ? text : "");
        H5free_memory(text);
      }
    } else {
      std::vector<char> all(count * width);
      check(H5Aread(attribute, type, all.data()), problem);
      for (std::size_t k = 0; k < count; ++k) result.emplace_back(&all[k * width], strnlen(&all[k * width], width));
    }
    return result;
  }

  Array array(const Id& group, const std::string& name) {
    const std::string what = fmt::format("the weight \"{}\"", printable(name));
    const std::string problem = fmt::format("cannot read {}", what);
    const Id dataset = open(group, name);
    // Other kinds of storage can name other files, or plugins to run.
    const Id creation(H5Dget_create_plist(dataset), problem);
    const H5D_layout_t layout = H5Pget_layout(creation);
    if ((layout != H5D_CONTIGUOUS && layout != H5D_COMPACT) || H5Pget_external_count(creation) != 0)
      fail<DataError>("{} is not stored plainly within the file", what);
    const Id type(H5Dget_type(dataset), problem);
    if (H5Tget_class(type) != H5T_FLOAT && H5Tget_class(type) != H5T_INTEGER)
      fail<DataError>("{} does not hold numbers", what);

    std::array<hsize_t, H5S_MAX_RANK> extents{};
    const int rank =
        check(H5Sget_simple_extent_dims(Id(H5Dget_space(dataset), problem), extents.data(), nullptr), problem);
    Array result;
    for (const hsize_t extent : std::span(extents).first(rank))
      result.shape.push_back(static_cast<int>(std::min<hsize_t>(extent, INT32_MAX)));
    spend(size_of(result.shape));
    result.values.resize(size_of(result.shape));
    check(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, result.values.data()), problem);
    if (!std::ranges::all_of(result.values, [](double value) { return std::isfinite(value); }))
      fail<DataError>("{} holds a value that is not finite", what);
    return result;
  }

  std::size_t bytes_left_;
  std::size_t size_;
  Id file_;
  Id link_access_ = properties_within_file(H5P_LINK_ACCESS);
  File result_;
};

}  // namespace

File read_hdf5(std::string& image) {
  const Session session;
  return Reader(image).read();
}

}  // namespace mixden::detail::keras
