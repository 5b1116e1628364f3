"""A graph made by a learner's own engine: mirrored as our Values, checked, and marked in pictures."""
