# mixden_benchmark(TARGET SOURCE LIBRARY...)
function(mixden_benchmark target source)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_compile_features(${target} PRIVATE cxx_std_20)
  mixden_configure(${target})
endfunction()

mixden_benchmark(mixden-bench workloads.cpp mixden mixden_internal)
set_target_properties(mixden-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

mixden_benchmark(bench-checkpoint checkpoint.cpp mixden)
mixden_benchmark(bench-embeddings embeddings.cpp mixden fmt::fmt)
mixden_benchmark(bench-peak peak.cpp mixden_internal)
mixden_benchmark(bench-quantiles quantiles.cpp mixden mixden_internal)
mixden_benchmark(bench-queries queries.cpp mixden mixden_internal)
mixden_benchmark(bench-sequences sequences.cpp mixden)
mixden_benchmark(bench-tables tables.cpp mixden)
if(TARGET mixden::mpi)
  mixden_benchmark(bench-ranks ranks.cpp mixden::mpi fmt::fmt)
endif()

mixden_benchmark(bench-parallelism parallelism.cpp mixden mixden_internal)
# This program defines `Threads` itself. The linker can leave out the library's only if that is an object of its own.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/runtime/threads.cpp TARGET_DIRECTORY mixden
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
