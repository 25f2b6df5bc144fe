# A user's project. scripts/check-package builds a copy of it outside the checkout.
# With MIXDEN_GIT or MIXDEN_SOURCE it takes mixden from there, and otherwise it finds an installed one.
cmake_minimum_required(VERSION 3.22)
project(consumer VERSION 2.0 LANGUAGES CXX)
enable_testing()

set(settings BUILD_SHARED_LIBS BUILD_TESTING CMAKE_BUILD_TYPE CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CXX_FLAGS
             CMAKE_CXX_STANDARD CMAKE_POSITION_INDEPENDENT_CODE CMAKE_PROJECT_VERSION CPACK_GENERATOR)
foreach(name IN LISTS settings)
  set(before_${name} "${${name}}")
endforeach()

if(MIXDEN_GIT)
  include(FetchContent)
  FetchContent_Declare(mixden GIT_REPOSITORY ${MIXDEN_GIT} GIT_TAG ${MIXDEN_TAG})
  FetchContent_MakeAvailable(mixden)
elseif(MIXDEN_SOURCE)
  add_subdirectory(${MIXDEN_SOURCE} mixden)
else()
  find_package(mixden 1.0 REQUIRED)
endif()

foreach(name IN LISTS settings)
  if(NOT "${${name}}" STREQUAL "${before_${name}}")
    message(FATAL_ERROR "mixden changed ${name} to ${${name}}")
  endif()
endforeach()
foreach(target mixden-cli mixden-bench test_support)
  if(TARGET ${target})
    message(FATAL_ERROR "mixden added the target ${target}")
  endif()
endforeach()

find_package(Eigen3 REQUIRED NO_MODULE)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE mixden::mixden mixden::testing Eigen3::Eigen)
add_test(NAME consumer COMMAND consumer model.h5)
