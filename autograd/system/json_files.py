"""Reading the JSON files that buthow writes for a class. Each names its format and that format's version."""

from __future__ import annotations

import json
from typing import TypeVar

T = TypeVar("T")


def read_json(content: bytes, name: str, format: str, newest: int, max_bytes: int) -> dict[str, object]:
    """Return the fields of the file called `name`, if it is in this `format`, up to the `newest` version."""
    if len(content) > max_bytes:
        raise ValueError(f"{name} is too large to be a {format}, which has up to {max_bytes:,} bytes.")
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        raise ValueError(f"{name} is not a {format}, or is damaged: it cannot be read as JSON.") from None
    if not isinstance(data, dict) or data.get("format") != format:
        raise ValueError(f"{name} is not a {format}.")
    version = data.get("version")
    if version not in range(1, newest + 1):
        raise ValueError(
            f"{name} is a {format} of version {version!r:.20}, and this buthow reads up to version "
            f"{newest}. Upgrade buthow."
        )
    return data


def field(data: object, key: str, kind: type[T]) -> T:
    """Return one field of a JSON object, which must be of this `kind`."""
    found = data.get(key) if isinstance(data, dict) else None
    if not isinstance(found, kind):
        raise ValueError(f"{key!r:.40} is missing or is not a {kind.__name__}")
    return found
