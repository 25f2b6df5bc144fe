file(GLOB example_sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS example_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE mixden::mixden Eigen3::Eigen)
  # The work is done in the library, and examples compile in half the time unoptimised.
  target_compile_options(${name} PRIVATE -O0)
  mixden_configure(${name})
endforeach()
