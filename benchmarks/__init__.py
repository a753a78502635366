"""Measurements of speed and of counting. docs/benchmarks.md has the results."""
