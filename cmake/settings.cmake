if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(MIXDEN_CCACHE ccache)
  if(MIXDEN_CCACHE)
    # Relative paths let checkouts in different folders share one cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${MIXDEN_CCACHE})
  endif()
endif()

function(mixden_configure target)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  # Without contraction, only the fused multiply-adds that a kernel asks for exist, so every path rounds alike.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off
                                           -fno-semantic-interposition $<$<BOOL:${MIXDEN_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    # It takes every member of a JSON object for a reference into the temporary string that named it.
    target_compile_options(${target} PRIVATE -Wno-dangling-reference)
  endif()
  if(MIXDEN_COVERAGE)
    # Counters in the SIMD kernels would make training many times slower.
    target_compile_options(${target} PRIVATE --coverage -fprofile-update=single
                                             "-fprofile-exclude-files=^/usr/|kernels/|normal_mixture_|tests/")
    target_link_options(${target} PRIVATE --coverage)
  endif()
  if(NOT PROJECT_IS_TOP_LEVEL)
    # A parent's -ffast-math would remove every check for NaN.
    target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off)
  endif()
endfunction()
