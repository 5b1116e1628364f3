"""What a student can skip: floats, the cause of a NaN, NumPy, and Python's protocols."""
