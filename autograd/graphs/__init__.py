"""Working on whole graphs and on many Values at once, for the compiler, the views and `nn`."""
