"""Why a model does not learn, for `diagnose`, `fit`'s history and the playground.

`causes` has one function for each cause, and puts it into words. It judges what the others measure: `units`
runs a sample of the data, `baselines` says what needs no network, and `own_loop` tests a user's own loop.
"""
