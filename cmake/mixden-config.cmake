include(CMakeFindDependencyMacro)

# FindHDF5 fails without C.
enable_language(C)
find_dependency(Boost)
find_dependency(fmt)
find_dependency(HDF5 COMPONENTS C)
find_dependency(hwy)
find_dependency(TBB)
find_dependency(ZLIB)
find_dependency(Iconv)
find_dependency(PkgConfig)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

include(${CMAKE_CURRENT_LIST_DIR}/mixden-targets.cmake)
