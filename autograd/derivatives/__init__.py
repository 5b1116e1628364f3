"""`grad` and its kin, which differentiate a function, and the nested arguments that they take."""
