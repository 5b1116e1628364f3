"""Why a model does not learn, for `diagnose`, `fit`'s history and the playground."""
