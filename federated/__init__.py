"""Federated training: clients share weights, never images."""
