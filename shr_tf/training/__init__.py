"""Training into a run folder: settings, checkpoints, resuming and reports."""
