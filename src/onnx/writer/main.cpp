// Reads a model in protobuf's text format from standard input, has ONNX check it, and writes ONNX's file to standard
// output. Standard error ends in "written" if all went well, and otherwise says what did not.
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/text_format.h>
#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>
#include <unistd.h>

#include <iostream>
#include <stdexcept>

int main() try {
  onnx::ModelProto model;
  google::protobuf::io::FileInputStream text(STDIN_FILENO);
  if (!google::protobuf::TextFormat::Parse(&text, &model)) throw std::runtime_error("the model cannot be parsed");
  if (!model.SerializeToFileDescriptor(STDOUT_FILENO))
    throw std::runtime_error("the model cannot be stored; ONNX's files hold at most 2 GB");
  onnx::checker::check_model(model);
  // With types checked, and every contradiction an error. It adds to the model, and so comes after the writing.
  onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(), onnx::ShapeInferenceOptions(true, 1));
  std::cerr << "written";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what();
  return 1;
}
