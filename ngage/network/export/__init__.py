"""A network for use without ngage: ONNX, a Python file or DOT."""
