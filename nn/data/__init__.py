"""Reading X and y, and cutting them into batches, for nn/train, nn/lessons and the plots.

Read `forms` for what a user may pass, `tables` for X, `labels` for y, and then `shuffling`.
"""
