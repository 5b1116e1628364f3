"""The stepper as slides: one page of a PDF, or one frame of a GIF, for each step."""
