"""How close a model comes to the clean image, and whether text got more readable."""
