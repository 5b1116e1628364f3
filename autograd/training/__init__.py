"""The arithmetic of training that `nn` runs on the engine and the kernels run compiled.

update_rules.py moves the weights, and draws.py makes random numbers. Neither needs the other.
"""
