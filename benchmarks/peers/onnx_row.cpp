// onnx_row MODEL.onnx: prints the microseconds that ONNX Runtime's C++ API takes from one row to a network's
// outputs, on one thread and with both tensors allocated ahead. It is spared the density. latency.py compiles it.
#include <onnxruntime_cxx_api.h>

#include <cstdio>

#include "../timing.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetGraphOptimizationLevel(ORT_ENABLE_ALL);
  Ort::Session session(environment, argv[1], options);
  const Ort::AllocatorWithDefaultOptions allocator;
  const auto one_row = [&](const Ort::TypeInfo& type) {
    std::vector<std::int64_t> shape = type.GetTensorTypeAndShapeInfo().GetShape();
    shape[0] = 1;
    return Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size());
  };
  Ort::Value input = one_row(session.GetInputTypeInfo(0));
  Ort::Value output = one_row(session.GetOutputTypeInfo(0));
  std::fill_n(input.GetTensorMutableData<float>(), input.GetTensorTypeAndShapeInfo().GetElementCount(), 0.5F);
  const char* const input_name = "input";
  const char* const output_name = "output";
  const Ort::RunOptions run;
  std::printf("%.3f\n", mixden::bench::microseconds_for_a_call(
                            [&] { session.Run(run, &input_name, &input, 1, &output_name, &output, 1); }));
}
