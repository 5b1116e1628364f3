"""The file itself: tensors, a description in JSON, and a checksum of both.

`saving` and `loading` decide what goes in them. This is the only file that calls safetensors.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from nn.support.arguments import MAX_PARAMETERS

FORMAT = 2
#: safetensors keeps this name for itself, so no tensor may have it.
RESERVED = "__metadata__"
#: The description, or a part of it, as JSON gives it.
Header = dict[str, Any]
Tensors = dict[str, NDArray[np.generic]]
#: Steps that fill a model. `load` runs them once the whole file has been checked.
Changes = list[Callable[[], object]]

_LONGEST = 100_000_000  # bytes of header that safetensors reads
_OVERFLOW = "buthow:description"
_UNREADABLE = "it is cut short, or is not a safetensors file"


def to_bytes(header: Header, tensors: Tensors) -> bytes:
    """Return the file. A description too long for the metadata becomes a tensor of text."""
    text = json.dumps(header)
    if len(text) > _LONGEST // 4:  # The text is escaped again in the metadata, which makes it longer.
        header = {}
        tensors = {**tensors, _OVERFLOW: np.frombuffer(text.encode(), np.uint8)}
    header = {"format": FORMAT, **header}
    header["checksum"] = checksum(header, tensors)
    return save(tensors, {"buthow": json.dumps(header)})


def read(path: Path) -> tuple[Header, Tensors]:
    """Return a file's description and tensors. It is not mapped, as Windows could then not replace it."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        try:
            text = json.loads(file.read(min(length, _LONGEST))).get(RESERVED, {}).get("buthow")
        except (ValueError, AttributeError):
            raise ValueError(_UNREADABLE) from None
        if text is None:
            raise ValueError("it is a safetensors file, but nn.save did not write it")
        header = json.loads(text)
        if header["format"] not in (1, FORMAT):
            raise ValueError(
                f"it has format {header['format']!r:.20}, and this version reads formats 1 and {FORMAT}. "
                "A newer buthow may open it"
            )
        file.seek(0)
        try:
            tensors = load(file.read())
        except SafetensorError as error:
            raise ValueError(f"{_UNREADABLE} ({error})") from None
    claimed = header.pop("checksum", None)
    has_checksum = claimed is not None or header["format"] > 1
    if has_checksum and claimed != checksum(header, tensors):
        raise ValueError("it is damaged: what it holds does not match its checksum")
    if _OVERFLOW in tensors:
        header |= json.loads(tensors.pop(_OVERFLOW).tobytes())
    return header, tensors


def checksum(header: Header, tensors: Tensors) -> str:
    """Return the SHA-256 of the description, and of each tensor's name, type, shape and bytes."""
    digest = hashlib.sha256(json.dumps(header).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(json.dumps([name, tensor.dtype.name, tensor.shape]).encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()


def floats(tensors: Tensors, name: str, shape: list[int]) -> NDArray[np.float64]:
    """Return a tensor of parameters, if it is what the description says."""
    found = list(tensors[name].shape) if name in tensors else None
    if found != shape:
        raise ValueError(f"its tensor {name} has shape {found}, not {shape}")
    if tensors[name].dtype != np.float64:
        raise ValueError(f"its tensor {name} holds {tensors[name].dtype}, not float64")
    return tensors[name].view(np.float64)


def check_count(count: int) -> None:
    """Raise if a file would have more parameters than a model may."""
    if count > MAX_PARAMETERS:
        raise ValueError(f"it has {count:,} parameters; the limit is {MAX_PARAMETERS:,}")
