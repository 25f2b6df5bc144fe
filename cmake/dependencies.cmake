# The compiler of a conda environment goes with that environment's libraries, and CMake would prefer the system's.
string(FIND "${CMAKE_CXX_COMPILER}" "$ENV{CONDA_PREFIX}/" conda_position)
if(NOT "$ENV{CONDA_PREFIX}" STREQUAL "" AND conda_position EQUAL 0)
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(date REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # Without it, its fmt/core.h lacks fmt::format.
  set_property(TARGET fmt::fmt APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(hwy REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
# Its pkg-config file passes on a definition that is meant for building it.
set_property(TARGET PkgConfig::utf8proc PROPERTY INTERFACE_COMPILE_OPTIONS)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# Debian's CMake package for libzip fails without its tools.
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
if(MIXDEN_MPI)
  find_package(MPI COMPONENTS C)
endif()

# What code that includes the private headers needs.
add_library(mixden_internal INTERFACE)
target_include_directories(mixden_internal INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_link_libraries(mixden_internal INTERFACE fmt::fmt hwy::hwy nlohmann_json::nlohmann_json TBB::tbb)
# SSSE3 would add build time for no current machine; the kernels hold vectors in arrays, which SVE forbids.
target_compile_definitions(mixden_internal INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
