# Open MPI is to stay on this machine, allow root and more ranks than cores, and not spin while it waits.
set(mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_plm_rsh_agent=false OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

# MPI_Init leaks from plugins that are unloaded by the end, so no suppression can name them.
list(APPEND mpi_environment LSAN_OPTIONS=detect_leaks=0)

add_executable(ranks_test ranks_test.cpp)
target_link_libraries(ranks_test PRIVATE test_support mixden::mpi MPI::MPI_C)
target_compile_definitions(ranks_test PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
mixden_configure(ranks_test)
foreach(ranks 1 2 3)
  add_test(NAME ranks_${ranks}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:ranks_test> --gtest_brief=1)
endforeach()

add_executable(programs_test programs_test.cpp)
target_link_libraries(programs_test PRIVATE test_support)
target_compile_definitions(programs_test PRIVATE MIXDEN_MPIEXEC="${MPIEXEC_EXECUTABLE}")
mixden_configure(programs_test)
add_test(NAME ranks_programs COMMAND programs_test --gtest_brief=1)

set_tests_properties(ranks_1 ranks_2 ranks_3 ranks_programs PROPERTIES
  ENVIRONMENT "${mpi_environment}" PROCESSORS 2 TIMEOUT 600)
