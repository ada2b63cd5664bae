"""Loss terms, as functions from image batches to a scalar."""
