"""Worksheets: a backward pass as an exercise, with its key and its marking."""
