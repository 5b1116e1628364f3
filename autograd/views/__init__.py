"""Ways to look at a graph: pictures, the stepper and the chain rule written out."""
