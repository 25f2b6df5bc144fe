if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(MIXDEN_CCACHE ccache)
  if(MIXDEN_CCACHE)
    # Relative paths let checkouts in different folders share one cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${MIXDEN_CCACHE})
  endif()
endif()

# Most of the time of a source goes into the templates of its headers, which a folder's sources then share. So the
# private names of one folder must all differ.
function(mixden_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MIXDEN_UNITY} UNITY_BUILD_MODE GROUP)
  # GCC takes an included source for a header, where a member of a private type would be a fault.
  target_compile_options(${target} PRIVATE $<$<AND:$<BOOL:${MIXDEN_UNITY}>,$<CXX_COMPILER_ID:GNU>>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    # A kernel's file includes itself again for each instruction set, so it stands alone.
    file(STRINGS ${source} includes_itself REGEX "HWY_TARGET_INCLUDE" LIMIT_COUNT 1)
    if(NOT includes_itself)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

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
