add_executable(mixden-bench workloads.cpp)
target_link_libraries(mixden-bench PRIVATE mixden mixden_internal)
set_target_properties(mixden-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
mixden_configure(mixden-bench)

add_executable(bench-checkpoint checkpoint.cpp)
target_link_libraries(bench-checkpoint PRIVATE mixden)
mixden_configure(bench-checkpoint)

add_executable(bench-embeddings embeddings.cpp)
target_link_libraries(bench-embeddings PRIVATE mixden fmt::fmt)
mixden_configure(bench-embeddings)

add_executable(bench-quantiles quantiles.cpp)
target_link_libraries(bench-quantiles PRIVATE mixden mixden_internal)
mixden_configure(bench-quantiles)

add_executable(bench-queries queries.cpp)
target_link_libraries(bench-queries PRIVATE mixden mixden_internal)
mixden_configure(bench-queries)

add_executable(bench-parallelism parallelism.cpp)
target_link_libraries(bench-parallelism PRIVATE mixden mixden_internal)
mixden_configure(bench-parallelism)

add_executable(bench-peak peak.cpp)
target_link_libraries(bench-peak PRIVATE mixden_internal)
target_compile_features(bench-peak PRIVATE cxx_std_20)
mixden_configure(bench-peak)

add_executable(bench-sequences sequences.cpp)
target_link_libraries(bench-sequences PRIVATE mixden)
mixden_configure(bench-sequences)

add_executable(bench-tables tables.cpp)
target_link_libraries(bench-tables PRIVATE mixden)
mixden_configure(bench-tables)

if(TARGET mixden::mpi)
  add_executable(bench-ranks ranks.cpp)
  target_link_libraries(bench-ranks PRIVATE mixden::mpi fmt::fmt)
  mixden_configure(bench-ranks)
endif()
