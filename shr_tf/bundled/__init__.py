"""The trained `compact2` model that ships as `default`. See docs/model-card.md."""

from pathlib import Path

NAME = "default"
WORKING_SIZE = 512  # The largest size that these weights were trained at.
WEIGHTS = Path(__file__).with_name("default.npz")
# The same network for ONNX Runtime, which starts in a fiftieth of TensorFlow's time.
NETWORK = Path(__file__).with_name("default.onnx")
COSTS = Path(__file__).with_name("default.json")  # Counting them takes TensorFlow too.
