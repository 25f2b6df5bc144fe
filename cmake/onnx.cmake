# The export to ONNX.
