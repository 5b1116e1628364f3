"""Saving a model as a safetensors file, and loading it again. A file holds numbers and text, never code.

`inventory` lists what a model holds, `saving` and `loading` move that to and from a file, `plain_data`
spells everything but the Values, and `tensor_file` is the file itself. docs/saved-files.md gives the format.
"""

from nn.storage.loading import load
from nn.storage.saving import save

__all__ = ["load", "save"]
