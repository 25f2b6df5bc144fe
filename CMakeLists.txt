cmake_minimum_required(VERSION 3.22)
# C is enabled because FindHDF5 fails without it.
project(mixden VERSION 0.1.0 DESCRIPTION "Mixture density networks" LANGUAGES C CXX)

option(MIXDEN_BUILD_TESTS "Build the tests, examples and micro-benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(MIXDEN_MPI "Build the MPI component, if MPI is found" ON)
option(MIXDEN_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp distributions/*.cpp layers/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|mpi|testing)/[^/]*$")
add_library(mixden ${library_sources})
add_library(mixden::mixden ALIAS mixden)
target_include_directories(mixden PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(mixden PUBLIC cxx_std_20)
target_compile_definitions(mixden PRIVATE MIXDEN_VERSION="${PROJECT_VERSION}")
target_link_libraries(mixden PRIVATE $<BUILD_INTERFACE:mixden_internal> Boost::headers HDF5::HDF5 PkgConfig::xxhash
                                     PkgConfig::libzip Iconv::Iconv PkgConfig::utf8proc ZLIB::ZLIB)
mixden_configure(mixden)

file(GLOB testing_sources CONFIGURE_DEPENDS src/testing/*.cpp)
add_library(mixden_testing ${testing_sources})
add_library(mixden::testing ALIAS mixden_testing)
target_link_libraries(mixden_testing PUBLIC mixden PRIVATE $<BUILD_INTERFACE:mixden_internal>)
set_target_properties(mixden_testing PROPERTIES EXPORT_NAME testing)
mixden_configure(mixden_testing)

if(MPI_C_FOUND)
  add_library(mixden_mpi src/mpi/mpi_cluster.cpp)
  add_library(mixden::mpi ALIAS mixden_mpi)
  target_link_libraries(mixden_mpi PUBLIC mixden PRIVATE MPI::MPI_C)
  # The C interface is all that it needs.
  target_compile_definitions(mixden_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(mixden_mpi PROPERTIES EXPORT_NAME mpi)
  mixden_configure(mixden_mpi)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(mixden-cli ${cli_sources})
target_link_libraries(mixden-cli PRIVATE mixden mixden_internal CLI11::CLI11)
target_compile_definitions(mixden-cli PRIVATE MIXDEN_VERSION="${PROJECT_VERSION}")
set_target_properties(mixden-cli PROPERTIES OUTPUT_NAME mixden)
mixden_configure(mixden-cli)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()

add_subdirectory(benchmarks)
if(MIXDEN_BUILD_TESTS)
  find_package(Eigen3 REQUIRED NO_MODULE)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
