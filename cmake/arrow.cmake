# mixden-arrow, the program that reads and writes Parquet and Arrow files. Nothing else links Apache Arrow.
find_package(Parquet CONFIG QUIET)
if(NOT TARGET Parquet::parquet_shared)
  message(STATUS "Apache Arrow was not found, so there will be no Parquet or Arrow files; see docs/installing.md")
  return()
endif()
message(STATUS "Found Apache Arrow ${Parquet_VERSION}")

file(GLOB arrow_sources CONFIGURE_DEPENDS src/data/mixden_arrow/*.cpp)
add_executable(mixden-arrow ${arrow_sources} src/data/message.cpp)
target_include_directories(mixden-arrow PRIVATE src)
target_compile_features(mixden-arrow PRIVATE cxx_std_20)
target_link_libraries(mixden-arrow PRIVATE Parquet::parquet_shared Arrow::arrow_shared)
# An Arrow from conda-forge needs the C++ runtime that lies beside it, which may be newer than the compiler's.
get_target_property(arrow_library Arrow::arrow_shared LOCATION)
cmake_path(GET arrow_library PARENT_PATH arrow_folder)
target_link_directories(mixden-arrow PRIVATE ${arrow_folder})
set_target_properties(mixden-arrow PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
mixden_configure(mixden-arrow)
