#include "core/hdf5.hpp"

#include <array>
#include <numeric>

#include "mixden/table.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {
namespace {

using detail::hdf5::Id;
using Words = std::vector<std::string>;
using Numbers = std::vector<double>;

class Hdf5Table : public ::testing::Test {
 protected:
  /// Without `data`, nothing is written.
  void add(const char* name, hid_t type, std::vector<hsize_t> extent, const void* data, hid_t creation = H5P_DEFAULT) {
    const Id file(std::filesystem::exists(path) ? H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT)
                                                : H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT),
                  "file");
    const Id links(H5Pcreate(H5P_LINK_CREATE), "links");
    H5Pset_create_intermediate_group(links, 1);
    const Id space(H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr), "space");
    const Id dataset(H5Dcreate2(file, name, type, space, links, creation, H5P_DEFAULT), "dataset");
    if (data) detail::hdf5::check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data), "write");
  }

  static Id text_type(std::size_t size) {
    Id type(H5Tcopy(H5T_C_S1), "type");
    H5Tset_size(type, size);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    return type;
  }

  static Id zipped(std::vector<hsize_t> chunk) {
    Id creation(H5Pcreate(H5P_DATASET_CREATE), "properties");
    H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
    H5Pset_deflate(creation, 1);
    return creation;
  }

  Folder folder;
  std::string path = folder / "t.h5";
};

TEST_F(Hdf5Table, AMatrixComesInBlocksWithNumberedColumns) {
  std::vector<float> values(300'000);
  std::iota(values.begin(), values.end(), 0.0F);
  add("data", H5T_NATIVE_FLOAT, {100'000, 3}, values.data(), zipped({7000, 2}));
  EXPECT_LT(open_table(path)->next()->rows(), 100'000);
  const Table table = read_table(path);
  EXPECT_TRUE(table.numbers({"column1", "column2", "column3"}).values() == Numbers(values.begin(), values.end()));
  EXPECT_TRUE(contains(table.place(99'999), {"t.h5, row 99999"}));
}

TEST_F(Hdf5Table, AGroupsDatasetsAreItsColumns) {
  const std::array<std::int64_t, 2> ids{7, 9007199254740993};
  const std::array x{1.0, 2.0, 3.0, 4.0};
  const std::array<const char*, 2> places{"Dream", "NA"};
  add("run/id", H5T_NATIVE_INT64, {2}, ids.data());
  add("run/x", H5T_NATIVE_DOUBLE, {2, 2}, x.data());
  add("run/place", text_type(H5T_VARIABLE), {2}, static_cast<const void*>(places.data()));
  const Table table = read_table(path, {.dataset = "/run", .verbatim = {"id"}});
  EXPECT_EQ(table.names(), (Words{"id", "place", "x1", "x2"}));
  EXPECT_EQ(table.column("x2").values, (Numbers{2, 4}));
  EXPECT_EQ(table.column("place").texts, (Words{"Dream", ""}));
  EXPECT_EQ(table.column("id").verbatim, (Words{"7", "9007199254740993"}));
  EXPECT_TRUE(throws<DataError>([&] { read_table(path); }, {"t.h5", "--dataset", "\"run\""}));
  EXPECT_TRUE(throws<DataError>([&] { read_table(path, {.dataset = "rnu"}); }, {"did you mean \"run\""}));
  add("run/z", H5T_NATIVE_DOUBLE, {4}, x.data());
  EXPECT_TRUE(throws<DataError>([&] { read_table(path, {.dataset = "run"}); }, {"\"z\"", "2 rows of the others"}));
}

TEST_F(Hdf5Table, TheFieldsOfRecordsAreColumns) {
  struct Record {
    float mass;
    std::array<char, 4> sex;
  };
  const std::array<Record, 2> records{{{3.5F, {'m', 'a', 'l', 'e'}}, {4, {'f'}}}};
  const Id type(H5Tcreate(H5T_COMPOUND, sizeof(Record)), "type");
  H5Tinsert(type, "mass", offsetof(Record, mass), H5T_NATIVE_FLOAT);
  H5Tinsert(type, "sex", offsetof(Record, sex), text_type(4));
  add("a/birds", type, {2}, records.data());
  const Table table = read_table(path, {.dataset = "a/birds"});
  EXPECT_EQ(table.column("mass").values, (Numbers{3.5, 4}));
  EXPECT_EQ(table.column("sex").texts, (Words{"male", "f"}));
}

TEST_F(Hdf5Table, AVerbatimTextKeepsItsSpellingUnderANameInAnotherCase) {
  add("Key", text_type(3), {2}, "007N/A");
  EXPECT_EQ(read_table(path, {.verbatim = {"key"}}).column("key").verbatim, (Words{"007", "N/A"}));
}

TEST_F(Hdf5Table, WhatIsNotInTheFileIsRefused) {
  const Id outside(H5Pcreate(H5P_DATASET_CREATE), "properties");
  H5Pset_external(outside, folder.write("other", "12345678").c_str(), 0, 8);
  add("outside", H5T_NATIVE_DOUBLE, {1}, nullptr, outside);
  add("huge", H5T_NATIVE_DOUBLE, {hsize_t{1} << 30U}, nullptr, zipped({100'000}));
  add("unwritten", H5T_NATIVE_DOUBLE, {10}, nullptr);
  EXPECT_TRUE(throws<DataError>([&] { read_table(path, {.dataset = "outside"}); }, {"other files"}));
  for (const char* name : {"huge", "unwritten"})
    EXPECT_TRUE(throws<DataError>([&] { read_table(path, {.dataset = name}); }, {name, "never written"}));
}

}  // namespace
}  // namespace mixden::test
