"""The compiled path. docs/architecture.md follows a function through it."""
