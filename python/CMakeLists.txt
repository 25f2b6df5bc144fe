find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
                OUTPUT_VARIABLE pybind11_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 2.12 CONFIG REQUIRED HINTS ${pybind11_folder})

pybind11_add_module(_core NO_EXTRAS columns.cpp distribution.cpp estimator.cpp files.cpp forecaster.cpp module.cpp)
target_link_libraries(_core PRIVATE mixden mixden_internal)
target_compile_definitions(_core PRIVATE MIXDEN_VERSION="${PROJECT_VERSION}")
# The work is done in the library.
target_compile_options(_core PRIVATE -O1)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
mixden_configure(_core)
mixden_compile_by_folder(_core)

if(SKBUILD)
  if(NOT SKBUILD_PROJECT_VERSION STREQUAL PROJECT_VERSION)
    message(FATAL_ERROR "pyproject.toml has the version ${SKBUILD_PROJECT_VERSION}, not ${PROJECT_VERSION}")
  endif()
  install(TARGETS _core DESTINATION mixden)
  return()
endif()

# With this build folder on PYTHONPATH, the package imports as if it were installed.
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mixden)
file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} mixden/*.py mixden/*.pyi mixden/py.typed)
foreach(name IN LISTS package_files)
  configure_file(${name} ${name} COPYONLY)
endforeach()

if(MIXDEN_BUILD_TESTS)
  add_test(NAME python
           COMMAND ${Python_EXECUTABLE} -m pytest --quiet -p no:cacheprovider
                   ${PROJECT_SOURCE_DIR}/tests/python ${PROJECT_SOURCE_DIR}/tests/frozen)
  # A fit that ignored Ctrl-C would never end.
  set_tests_properties(python PROPERTIES TIMEOUT 600
    ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR};MIXDEN_TOOL=$<TARGET_FILE:mixden-cli>")
endif()
