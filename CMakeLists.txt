cmake_minimum_required(VERSION 3.22)
# C is enabled because FindHDF5 fails without it.
project(mixden VERSION 2.0.0 DESCRIPTION "Mixture density networks" LANGUAGES C CXX)

option(MIXDEN_BUILD_TESTS "Build the tests, examples and micro-benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(MIXDEN_BUILD_TOOL "Build the command-line tool and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(MIXDEN_BUILD_PYTHON "Build the Python module" OFF)
option(MIXDEN_INSTALL "Add rules to install and package mixden" ${PROJECT_IS_TOP_LEVEL})
option(MIXDEN_MPI "Build the MPI component, if MPI is found" ON)
option(MIXDEN_ARROW "Build mixden-arrow, for Parquet and Arrow files, if Apache Arrow is found" ON)
option(MIXDEN_UNITY "Compile the sources of each folder as one, which makes a whole build much quicker" ON)
option(MIXDEN_WERROR "Treat compiler warnings as errors" OFF)
option(MIXDEN_COVERAGE "Count the lines that run, for scripts/coverage; needs GCC" OFF)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp distributions/*.cpp layers/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|cli/ranks|data/mixden_arrow|mpi|testing)/[^/]*$")
# Always static, since the tool and the tests use what a shared library hides. cmake/libraries.cmake names what users get.
add_library(mixden STATIC ${library_sources})
target_include_directories(mixden PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(mixden PUBLIC cxx_std_20)
set_source_files_properties(src/core/release.cpp PROPERTIES COMPILE_DEFINITIONS MIXDEN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(src/graph/orthogonal.cpp PROPERTIES COMPILE_OPTIONS
  "-isystem;$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>")
target_link_libraries(mixden PRIVATE $<BUILD_INTERFACE:mixden_internal> $<BUILD_INTERFACE:Boost::headers> HDF5::HDF5
                                     Iconv::Iconv PkgConfig::libzip PkgConfig::utf8proc PkgConfig::xxhash ZLIB::ZLIB)
# Two files include the date library, and only its time zones are not in a header.
set_source_files_properties(src/data/dates.cpp PROPERTIES COMPILE_DEFINITIONS ONLY_C_LOCALE=1)
set_source_files_properties(src/data/arrow_times.cpp PROPERTIES COMPILE_DEFINITIONS
  "$<TARGET_PROPERTY:date::date-tz,INTERFACE_COMPILE_DEFINITIONS>")
target_link_libraries(mixden INTERFACE $<LINK_ONLY:date::date-tz>)
target_include_directories(mixden SYSTEM PRIVATE $<TARGET_PROPERTY:date::date,INTERFACE_INCLUDE_DIRECTORIES>)
if(CMAKE_CXX_FLAGS MATCHES "-O1 .*-fsanitize=")
  # Otherwise a product's running sums stay in memory, where each access is checked, and fits take three times as long.
  set_source_files_properties(src/kernels/products.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize-address-use-after-scope")
endif()
mixden_configure(mixden)
include(cmake/onnx.cmake)
mixden_compile_by_folder(mixden)

file(GLOB testing_sources CONFIGURE_DEPENDS src/testing/*.cpp)
add_library(mixden_testing STATIC ${testing_sources})
target_link_libraries(mixden_testing PUBLIC mixden PRIVATE $<BUILD_INTERFACE:mixden_internal>)
mixden_configure(mixden_testing)
mixden_compile_by_folder(mixden_testing)

include(cmake/libraries.cmake)
include(cmake/doxygen.cmake)

if(MPI_C_FOUND)
  add_library(mixden_mpi STATIC src/mpi/mpi_cluster.cpp)
  add_library(mixden::mpi ALIAS mixden_mpi)
  target_link_libraries(mixden_mpi PUBLIC mixden::mixden PRIVATE MPI::MPI_C)
  # The C interface is all that it needs.
  target_compile_definitions(mixden_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(mixden_mpi PROPERTIES EXPORT_NAME mpi)
  mixden_configure(mixden_mpi)
endif()

if(MIXDEN_BUILD_TOOL OR MIXDEN_BUILD_TESTS)
  find_package(CLI11 REQUIRED)
  file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
  add_library(mixden_commands OBJECT ${cli_sources})
  target_link_libraries(mixden_commands PUBLIC mixden mixden_internal PRIVATE CLI11::CLI11)
  target_compile_definitions(mixden_commands PRIVATE MIXDEN_VERSION="${PROJECT_VERSION}")
  mixden_configure(mixden_commands)
  mixden_compile_by_folder(mixden_commands)
  add_executable(mixden-cli src/cli/ranks/without_mpi.cpp)
  target_link_libraries(mixden-cli PRIVATE mixden_commands)
  set_target_properties(mixden-cli PROPERTIES OUTPUT_NAME mixden)
  mixden_configure(mixden-cli)
  if(MPI_C_FOUND)
    # The source, since the library mixden_mpi may bring the shared mixden with it.
    add_executable(mixden-mpi src/cli/ranks/with_mpi.cpp src/mpi/mpi_cluster.cpp)
    target_link_libraries(mixden-mpi PRIVATE mixden_commands MPI::MPI_C)
    target_compile_definitions(mixden-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
    mixden_configure(mixden-mpi)
  endif()
  add_subdirectory(benchmarks)
endif()

if(MIXDEN_ARROW AND (TARGET mixden-cli OR MIXDEN_INSTALL))
  include(cmake/arrow.cmake)
endif()

if(MIXDEN_INSTALL)
  include(cmake/install.cmake)
endif()

if(MIXDEN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(MIXDEN_BUILD_PYTHON)
  add_subdirectory(python)
endif()
