include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# mixden_internal exists only in the build tree, so the installed library names what it brought.
target_link_libraries(mixden PRIVATE
  $<INSTALL_INTERFACE:fmt::fmt> $<INSTALL_INTERFACE:hwy::hwy> $<INSTALL_INTERFACE:TBB::tbb>)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mixden)
install(TARGETS mixden mixden_testing EXPORT mixden INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS mixden-cli)
if(TARGET mixden_mpi)
  install(TARGETS mixden_mpi EXPORT mixden-mpi)
  install(EXPORT mixden-mpi NAMESPACE mixden:: FILE mixden-mpi-targets.cmake DESTINATION ${package_folder})
endif()
install(DIRECTORY include/mixden TYPE INCLUDE)
install(EXPORT mixden NAMESPACE mixden:: FILE mixden-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(mixden-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/mixden-config.cmake ${PROJECT_BINARY_DIR}/mixden-config-version.cmake DESTINATION ${package_folder})
