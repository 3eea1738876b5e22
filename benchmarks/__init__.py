"""Measurements of accuracy, speed and size. docs/benchmarks.md has their method and results."""
