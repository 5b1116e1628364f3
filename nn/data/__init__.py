"""Reading X and y, and cutting them into batches."""
