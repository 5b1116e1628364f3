"""Why a model does not learn, for `diagnose`, `fit`'s history and the playground.

`reports` has `diagnose` and `fit`'s verdict, and `causes` has one function for each cause. They judge what
the others measure: `units` runs a sample of the data, `baselines` says what needs no network, and `own_loop`
tests a user's own loop.
"""
