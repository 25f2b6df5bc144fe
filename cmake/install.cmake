include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# mixden_internal exists only in the build tree, so the installed library names what it brought.
target_link_libraries(mixden PRIVATE
  $<INSTALL_INTERFACE:fmt::fmt> $<INSTALL_INTERFACE:hwy::hwy> $<INSTALL_INTERFACE:TBB::tbb>)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mixden)
install(TARGETS ${mixden_libraries} EXPORT mixden INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(program mixden-cli mixden-arrow mixden-mpi)
  if(TARGET ${program})
    install(TARGETS ${program})
  endif()
endforeach()
if(TARGET mixden_mpi)
  install(TARGETS mixden_mpi EXPORT mixden-mpi)
  install(EXPORT mixden-mpi NAMESPACE mixden:: FILE mixden-mpi-targets.cmake DESTINATION ${package_folder})
endif()
install(DIRECTORY include/mixden TYPE INCLUDE)
# That CMakeLists.txt works only in the source tree.
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES CHANGELOG.md CONTRIBUTING.md README.md TYPE DOC)
install(EXPORT mixden NAMESPACE mixden:: FILE mixden-targets.cmake DESTINATION ${package_folder})

set(mixden_shared OFF)
if(BUILD_SHARED_LIBS)
  set(mixden_shared ON)
endif()
configure_file(cmake/mixden-config.cmake package/mixden-config.cmake @ONLY)
write_basic_package_version_file(package/mixden-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The mixden developers")
  set(CPACK_PACKAGE_DESCRIPTION "A C++ library and a command-line tool for networks that predict distributions.")
  set(CPACK_PACKAGE_FILE_NAME mixden-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(NOT BUILD_SHARED_LIBS)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "libfmt-dev, libhdf5-dev, libhowardhinnant-date-dev, libhwy-dev, libtbb-dev, libutf8proc-dev, libxxhash-dev, \
libzip-dev, pkg-config, zlib1g-dev")
  endif()
  include(CPack)
endif()
