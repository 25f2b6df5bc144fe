find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC mixden mixden::testing mixden_internal Eigen3::Eigen GTest::gtest GTest::gmock HDF5::HDF5 rapidcheck)
target_compile_definitions(test_support PRIVATE
  MIXDEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" MIXDEN_BINARY_DIR="${PROJECT_BINARY_DIR}")
# The work is done in the library, and tests compile in half the time unoptimised.
target_compile_options(test_support PUBLIC -O0)
mixden_configure(test_support)

# One program for each folder.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE parts)
list(REMOVE_DUPLICATES parts)
foreach(part IN LISTS parts)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  add_executable(${part}_test ${sources})
  target_link_libraries(${part}_test PRIVATE test_support)
  mixden_configure(${part}_test)
  add_test(NAME ${part} COMMAND ${part}_test --gtest_brief=1)
endforeach()

# Every build compiles the fuzzer, so that it stays current. scripts/fuzz links and runs it.
add_library(structure_fuzzer OBJECT fuzz/structure_fuzzer.cpp)
target_link_libraries(structure_fuzzer PRIVATE mixden mixden_internal)
mixden_configure(structure_fuzzer)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz-structure $<TARGET_OBJECTS:structure_fuzzer>)
  target_link_libraries(fuzz-structure PRIVATE mixden -fsanitize=fuzzer)
endif()
add_executable(write_fuzz_seeds fuzz/write_seeds.cpp)
target_link_libraries(write_fuzz_seeds PRIVATE mixden)
target_compile_options(write_fuzz_seeds PRIVATE -O0)
mixden_configure(write_fuzz_seeds)
