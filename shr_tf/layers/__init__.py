"""Reusable Keras layers, one family a module, written in `keras.ops`."""
