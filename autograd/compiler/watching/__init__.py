"""Knowing that a program is still the function that it was made from."""
