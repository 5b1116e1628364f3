"""Checks on derivatives: ours, your own ops, and an engine that you wrote."""
