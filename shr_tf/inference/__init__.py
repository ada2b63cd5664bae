"""Files and arrays through a model."""
