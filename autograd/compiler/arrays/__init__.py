"""Running a graph with NumPy, for wherever the kernels are missing, as they are in a browser."""
