# Defines mixden::mixden and mixden::testing, and lists the targets behind them in mixden_libraries.
if(BUILD_SHARED_LIBS)
  # The test kit works on the library's internals, so the two share one file.
  add_library(mixden_shared SHARED $<TARGET_OBJECTS:mixden> $<TARGET_OBJECTS:mixden_testing>)
  target_include_directories(mixden_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(mixden_shared INTERFACE cxx_std_20)
  target_link_libraries(mixden_shared PRIVATE $<BUILD_INTERFACE:mixden_testing>)
  set(export_list ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(mixden_shared PRIVATE LINKER:--version-script=${export_list})
  # Programs keep compiling, but each minor version may break the ABI.
  set_target_properties(mixden_shared PROPERTIES
    OUTPUT_NAME mixden EXPORT_NAME mixden LINKER_LANGUAGE CXX LINK_DEPENDS ${export_list}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  add_library(mixden_shared_testing INTERFACE)
  target_link_libraries(mixden_shared_testing INTERFACE mixden_shared)
  set(mixden_libraries mixden_shared mixden_shared_testing)
else()
  set(mixden_libraries mixden mixden_testing)
endif()

list(GET mixden_libraries 0 library)
list(GET mixden_libraries 1 test_kit)
add_library(mixden::mixden ALIAS ${library})
add_library(mixden::testing ALIAS ${test_kit})
set_target_properties(${test_kit} PROPERTIES EXPORT_NAME testing)
