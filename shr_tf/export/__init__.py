"""SavedModel, ONNX and LiteRT: a model with its any-size wrapper, to run without this package."""
