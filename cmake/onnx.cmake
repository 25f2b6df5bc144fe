# ONNX's library runs in a small program of its own, which the library carries inside it; src/onnx/writer.hpp says why.
# So nothing that uses mixden links ONNX or protobuf.

find_package(ONNX 1.12 REQUIRED)
if(NOT TARGET protobuf::libprotobuf)
  # Debian's ONNX does not look for its protobuf. That is the one beside it, and not one that came with Arrow.
  get_target_property(onnx_headers onnx INTERFACE_INCLUDE_DIRECTORIES)
  cmake_path(GET onnx_headers PARENT_PATH Protobuf_ROOT)
  find_package(Protobuf MODULE REQUIRED)
  unset(Protobuf_ROOT)
endif()

set(writer_source ${PROJECT_SOURCE_DIR}/src/onnx/writer/main.cpp)
get_target_property(sources mixden SOURCES)
list(REMOVE_ITEM sources ${writer_source})
set_property(TARGET mixden PROPERTY SOURCES ${sources})

add_executable(mixden_onnx_writer ${writer_source})
target_compile_features(mixden_onnx_writer PRIVATE cxx_std_20)
target_link_libraries(mixden_onnx_writer PRIVATE $<IF:$<TARGET_EXISTS:ONNX::onnx>,ONNX::onnx,onnx> protobuf::libprotobuf)
target_link_options(mixden_onnx_writer PRIVATE LINKER:--strip-all)
mixden_configure(mixden_onnx_writer)

# A source can depend only on a file whose path is known now.
set(writer_image ${PROJECT_BINARY_DIR}/onnx_writer.bin)
add_custom_command(OUTPUT ${writer_image} DEPENDS mixden_onnx_writer VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:mixden_onnx_writer> ${writer_image})
set_source_files_properties(src/onnx/writer.cpp PROPERTIES
  OBJECT_DEPENDS ${writer_image} COMPILE_DEFINITIONS MIXDEN_ONNX_WRITER="${writer_image}")

# The scan for a .deb's dependencies does not look inside the library.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libonnx1)
