"""Whose code a module is."""

OURS = {"autograd", "nn"}


def package_of(module: object) -> str:
    """Return the package that a module of this name belongs to."""
    package = str(module).partition(".")[0]
    return "collections" if package.startswith("namedtuple_") else package  # It writes their __new__.
