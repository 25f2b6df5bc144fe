#include <fstream>

#include "checkpoint/archive_file.hpp"
#include "checkpoint/layout.hpp"
#include "core/digest.hpp"
#include "support/checks.hpp"
#include "support/models.hpp"
#include "support/process.hpp"

namespace mixden::test {
namespace {

using detail::Json;
using namespace detail::hdf5;

class Damage : public ::testing::Test {
 protected:
  Damage() { save(file, model); }

  Id open() const { return {H5Fopen(file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT), "open"}; }

  static void write_attribute(hid_t owner, const char* name, const detail::Entry& value) {
    const detail::Array array = detail::array_of(value);
    check(H5Awrite(Id(H5Aopen(owner, name, H5P_DEFAULT), "attribute"), type_of(array), array.data), "write");
  }

  /// Changes the structure and gives it a good digest, as a faulty or hostile writer would.
  void edit(const std::function<void(Json&)>& change) const {
    save(file, model);
    Json structure = Json::parse(detail::write_structure(detail::read_archive(file)));
    change(structure);
    const detail::Entry text{structure.dump()};
    const detail::Array array = detail::array_of(text);
    const Id h5 = open();
    check(H5Ldelete(h5, structure_dataset, H5P_DEFAULT), "delete");
    const Id dataset(
        H5Dcreate2(h5, structure_dataset, type_of(array), space_of(array), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
        "create");
    check(H5Dwrite(dataset, type_of(array), H5S_ALL, H5S_ALL, H5P_DEFAULT, array.data), "write");
    write_attribute(h5, digest_attribute, {detail::to_hex(detail::digest(structure.dump()))});
  }

  /// Puts a dataset with the given storage in the place of a bias.
  void replace_bias(hid_t creation) const {
    save(file, model);
    const Id h5 = open();
    check(H5Ldelete(h5, bias, H5P_DEFAULT), "delete");
    Id(H5Dcreate2(h5, bias, H5T_IEEE_F32LE, bias_space(), H5P_DEFAULT, creation, H5P_DEFAULT), "create").close("close");
  }

  static Id bias_space() { return space_of({detail::Array::Type::float32, {2}}); }

  ::testing::AssertionResult is_refused(std::string_view reason) const {
    return throws<FileError>([&] { load(file); }, {file, reason});
  }

  static constexpr const char* bias = "model/hidden/bias";
  Folder folder;
  std::string file = folder / "m.h5";
  Model model = small_model(2);
};

TEST_F(Damage, EveryTruncationAndFlippedByteGivesAnErrorOrTheSameModel) {
  // HDF5 indexes a group of more than eight entries in another way.
  ModelOptions options;
  for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"}) options.parameters.emplace(name, Parameter(1.0));
  save(file, Sequential({Input(1), DistributionLayer(heads::normal())}, options));
  const std::string whole = read_file(file);
  const std::string expected = detail::write_structure(detail::read_archive(file));
  std::size_t refusals = 0;
  const auto expect_safe = [&](std::size_t at) {
    try {
      // The structure holds a digest of every entry as it was read.
      EXPECT_TRUE(detail::write_structure(detail::read_archive(file)) == expected) << "byte " << at;
    } catch (const FileError& error) {
      EXPECT_TRUE(contains(error.what(), {file}));
      ++refusals;
    }
  };
  std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    stream.seekp(static_cast<std::streamoff>(at)).put(static_cast<char>(~whole[at])).flush();
    expect_safe(at);
    stream.seekp(static_cast<std::streamoff>(at)).put(whole[at]).flush();
  }
  EXPECT_GT(refusals, expected.size());
  refusals = 0;
  for (std::size_t size = whole.size(); size-- > 0;) {
    std::filesystem::resize_file(file, size);
    expect_safe(size);
  }
  EXPECT_EQ(refusals, whole.size());
}

TEST_F(Damage, AChangedWeightIsNamed) {
  const std::array<float, 2> values{1, 2};
  check(H5Dwrite(Id(H5Dopen2(open(), bias, H5P_DEFAULT), "open"), H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                 values.data()),
        "write");
  EXPECT_TRUE(is_refused("\"model/hidden/bias\" is damaged"));
}

TEST_F(Damage, ANewerFormatIsRefusedByName) {
  write_attribute(open(), version_attribute, {std::int64_t{detail::format_version + 1}});
  EXPECT_TRUE(is_refused("format version " + std::to_string(detail::format_version + 1)));
}

TEST_F(Damage, OtherFilesAreToldApart) {
  Id(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), "create").close("close");
  EXPECT_TRUE(is_refused("not a mixden file"));
  folder.write("m.h5", "x,y\n1,2\n");
  EXPECT_TRUE(is_refused("not an HDF5 file"));
  std::filesystem::remove(file);
  EXPECT_TRUE(is_refused("No such file"));
}

// In each case the other file holds the right values, so only a refusal to open it can fail the load.
TEST_F(Damage, NoOtherFileIsOpened) {
  const std::string other = folder / "other.h5";
  save(other, model);
  check(H5Ldelete(open(), bias, H5P_DEFAULT), "delete");
  check(H5Lcreate_external(other.c_str(), bias, open(), bias, H5P_DEFAULT, H5P_DEFAULT), "link");
  EXPECT_TRUE(is_refused("cannot open the dataset"));

  const Id external = properties(H5P_DATASET_CREATE);
  check(H5Pset_external(external, folder.write("raw", std::string(8, '\0')).c_str(), 0, 8), "external");
  replace_bias(external);
  EXPECT_TRUE(is_refused("not stored plainly"));

  const Id mapped = properties(H5P_DATASET_CREATE);
  check(H5Pset_virtual(mapped, bias_space(), other.c_str(), bias, bias_space()), "virtual");
  replace_bias(mapped);
  EXPECT_TRUE(is_refused("not stored plainly"));
}

TEST_F(Damage, SizesAndNestingPastTheLimitsAreRefused) {
  edit([](Json&) {});
  EXPECT_EQ(weights_of(load(file)), weights_of(model));
  edit([](Json& json) { json["entries"][bias]["shape"] = {1'000'000, 1'000'000}; });
  EXPECT_TRUE(is_refused("more than the file holds"));
  edit([](Json& json) { json["modules"]["model"]["graph"][0]["shape"] = {1 << 29}; });
  EXPECT_TRUE(is_refused("more than 134217728 elements"));
  edit([](Json& json) { json["extra"] = Json::parse(std::string(300, '[') + std::string(300, ']')); });
  EXPECT_TRUE(is_refused("nests more than 256 levels"));
}

TEST_F(Damage, AStructureThatContradictsItselfIsRefused) {
  edit([](Json& json) { json["entries"][bias]["shape"] = {1, 2}; });
  EXPECT_TRUE(is_refused("another type or shape"));
  edit([](Json& json) { json["entries"].erase(bias); });
  EXPECT_TRUE(is_refused("no parameter \"model/hidden/bias\""));
  edit([](Json& json) { json["aliases"]["model/loop"] = "model/loop"; });
  EXPECT_TRUE(is_refused("leads nowhere"));
  edit([](Json& json) { json["aliases"]["model/hidden"] = "model/head"; });
  EXPECT_TRUE(is_refused("used twice"));
  edit([](Json& json) { json["modules"]["model//x"] = Json::object(); });
  EXPECT_TRUE(is_refused("not a valid path"));
  edit([](Json& json) { json["modules"]["model"]["graph"].back()["inputs"][0] = 9999; });
  EXPECT_TRUE(is_refused("an input is 9999"));
  edit([](Json& json) { json["modules"]["model"]["graph"][2]["op"] = "system"; });
  EXPECT_TRUE(is_refused("\"system\" is not a known operation"));
}

TEST_F(Damage, TheDocumentedFormatIsEnoughToRunAModelWithH5py) {
  if (!python()) GTEST_SKIP() << "run scripts/python-tools";
  const Sequential scaled{Input(1, float64), Standardize({{3}, {2}}), Dense(4, elu),
                          DistributionLayer(heads::mixture(2, heads::normal()), Scaling{{7}, {5}})};
  save(file, scaled);
  const Outcome outcome = run({*python(), source_file("examples/read_with_h5py.py"), file, "1.5"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json read = Json::parse(outcome.out);
  const Distribution mixture = scaled.predict(std::vector{1.5}).parts()[0];
  EXPECT_EQ(read["shift"], 7);
  EXPECT_TRUE(all_near(read["parts"][0]["parts"][0]["logits"], mixture.parts()[0].parameter("logits").values(), 1e-6));
  EXPECT_TRUE(all_near(read["parts"][0]["parts"][1]["scale"], mixture.parts()[1].parameter("scale").values(), 1e-6));
}

}  // namespace
}  // namespace mixden::test
