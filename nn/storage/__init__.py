"""Saving a model as a safetensors file, and loading it again. A file holds numbers and text, never code.

`saving` and `loading` are the two ends, and docs/file-formats.md gives the format. Both begin with an
`inventory`, which lists all that a model holds. Each kind of thing in that list has its own file:
- `layer_tensors`: the weights of layers.
- `nests`: other Values, and the containers that they are in.
- `value_attributes`: what a user keeps for each Value.
- `records`: everything else, which `plain_data` turns into JSON.

`tensor_file` reads and writes the bytes, `building` makes a model when `load` is given none, and `format1`
reads the files of release 0.1.0.
"""

from nn.storage.loading import load
from nn.storage.saving import save

__all__ = ["load", "save"]
