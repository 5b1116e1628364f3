"""One gradient, written out as the chain rule."""
