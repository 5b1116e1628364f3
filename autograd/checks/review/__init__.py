"""`review`: what is wrong with an engine that you wrote."""
