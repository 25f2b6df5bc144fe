#include "core/hdf5.hpp"

#include <array>
#include <cmath>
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

  Id open() const { return {H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT), "file"}; }

  void describe(const char* object, const char* name, hid_t type, const void* value) const {
    const Id attribute(H5Acreate_by_name(open(), object, name, type, Id(H5Screate(H5S_SCALAR), "space"), H5P_DEFAULT,
                                         H5P_DEFAULT, H5P_DEFAULT),
                       "attribute");
    detail::hdf5::check(H5Awrite(attribute, type, value), "write");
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

TEST_F(Hdf5Table, SoftLinksAreFollowedButNotToOtherFiles) {
  add("raw/b", H5T_NATIVE_DOUBLE, {2}, Numbers{3, 4}.data());
  std::filesystem::copy_file(path, folder / "other.h5");
  H5Lcreate_soft("/raw/b", open(), "x", H5P_DEFAULT, H5P_DEFAULT);
  EXPECT_EQ(read_table(path).column("x").values, (Numbers{3, 4}));
  H5Lcreate_external((folder / "other.h5").c_str(), "raw/b", open(), "raw/far", H5P_DEFAULT, H5P_DEFAULT);
  H5Lcreate_soft("/raw/far", open(), "z", H5P_DEFAULT, H5P_DEFAULT);
  EXPECT_TRUE(throws<DataError>([&] { read_table(path, {.dataset = "raw"}); }, {"\"far\"", "another file"}));
  EXPECT_TRUE(throws<DataError>([&] { read_table(path); }, {"\"z\"", "another file"}));
}

TEST_F(Hdf5Table, MarksAndTheConventionsOfNetCdfAreHonoured) {
  const std::array<std::int16_t, 3> packed{-9, 10, -32767};
  const Id filled(H5Pcreate(H5P_DATASET_CREATE), "properties");
  H5Pset_fill_value(filled, H5T_NATIVE_INT16, &packed[2]);
  add("t", H5T_NATIVE_INT16, {3}, packed.data(), filled);
  describe("t", "missing_value", H5T_NATIVE_INT16, packed.data());
  describe("t", "scale_factor", H5T_NATIVE_FLOAT, std::array{0.5F}.data());
  describe("t", "add_offset", H5T_NATIVE_DOUBLE, Numbers{273}.data());
  const std::array values{1e20F, -999.9F, 2.0F};
  add("x", H5T_NATIVE_FLOAT, {3}, values.data());
  describe("x", "_FillValue", H5T_NATIVE_FLOAT, values.data());
  const Table table = read_table(path, {.missing = {"-999.9"}});
  EXPECT_TRUE(all_near(table.column("t").values, {NAN, 278, NAN}, 0));
  EXPECT_TRUE(all_near(table.column("x").values, {NAN, NAN, 2}, 0));
}

TEST_F(Hdf5Table, EnumsAreTheirNamesAndLongKeysKeepTheirDigits) {
  for (const auto& [name, zero, other, code] : {std::tuple{"colour", "red", "blue", 5}, {"flag", "FALSE", "TRUE", 1}}) {
    const std::array<std::int8_t, 2> cells{static_cast<std::int8_t>(code), 0};
    const Id type(H5Tenum_create(H5T_NATIVE_INT8), "type");
    H5Tenum_insert(type, other, cells.data());
    H5Tenum_insert(type, zero, &cells[1]);
    add(name, type, {2}, cells.data());
  }
  add("key", H5T_NATIVE_INT64, {2}, std::array<std::int64_t, 2>{-1234567890123456789, 1}.data());
  const Table table = read_table(path, {.verbatim = {"key"}});
  EXPECT_EQ(table.column("colour").texts, (Words{"blue", "red"}));
  EXPECT_EQ(table.column("flag").values, (Numbers{1, 0}));
  EXPECT_EQ(table.column("key").verbatim, (Words{"-1234567890123456789", "1"}));
}

TEST_F(Hdf5Table, MatlabsMatricesAreTurnedRoundBehindAUserBlock) {
  const Id creation(H5Pcreate(H5P_FILE_CREATE), "properties");
  H5Pset_userblock(creation, 2048);
  Id(H5Fcreate(path.c_str(), H5F_ACC_EXCL, creation, H5P_DEFAULT), "file").close("file");
  add("x", H5T_NATIVE_DOUBLE, {2, 3}, Numbers{1, 2, 3, 4, 5, 6}.data());
  add("y", H5T_NATIVE_DOUBLE, {1, 3}, Numbers{7, 8, 9}.data());
  for (const char* name : {"x", "y"}) describe(name, "MATLAB_class", text_type(6), "double");
  EXPECT_EQ(read_table(path).numbers({"x1", "x2", "y"}).values(), (Numbers{1, 4, 7, 2, 5, 8, 3, 6, 9}));
}

TEST_F(Hdf5Table, ALongTailOfZerosIsRefusedUnlessItIsData) {
  Numbers values(2000);
  std::iota(values.begin(), values.begin() + 1200, 1);
  add("part", H5T_NATIVE_DOUBLE, {1000, 2}, values.data());
  add("whole", H5T_NATIVE_DOUBLE, {601, 2}, values.data());
  EXPECT_TRUE(throws<DataError>([&] { read_table(path, {.dataset = "part"}); }, {"last 400 rows", "--all-rows"}));
  EXPECT_EQ(read_table(path, {.dataset = "part", .all_rows = true}).rows(), 1000);
  EXPECT_EQ(read_table(path, {.dataset = "whole"}).rows(), 601);
}

TEST_F(Hdf5Table, TheFixedFormatOfPandasIsNamed) {
  add("frame/axis0", H5T_NATIVE_DOUBLE, {1}, Numbers{1}.data());
  describe("frame", "pandas_type", text_type(5), "frame");
  EXPECT_TRUE(throws<DataError>([&] { read_table(path, {.dataset = "frame"}); }, {"pandas", "data_columns=True"}));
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
