"""Files that are whole or absent, and dataclasses as JSON with NumPy arrays. Nothing is pickled."""

import json
import math
import os
import time
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import IO, Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from rfshap.errors import InputError

T = TypeVar("T")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, OSError, RuntimeError)
"""What reading a cut or garbled file can raise."""


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Write beside the file and swap at the end, so that a crash or a full disk leaves the old one."""
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        patiently(lambda: partial.replace(path))
    finally:
        partial.unlink(missing_ok=True)


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses to swap a file while it is being read, and to read it while it is being swapped."""
    for _ in range(40):
        try:
            return action()
        except PermissionError:
            time.sleep(0.05)
    return action()


def strict_json(value: Any) -> Any:
    """Plain lists and numbers, with None for what is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, content: Any) -> None:
    with whole_file(path) as file:
        file.write(json.dumps(content, indent=1).encode())


def write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    with whole_file(path) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """The zip's checksums reveal damage."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        return dict(stored)


def save_record(path: Path, record: Any, version: int) -> None:
    arrays: dict[str, np.ndarray] = {}
    content = json.dumps({"version": version, "record": _flatten(record, arrays)})
    write_arrays(path, arrays | {"json": np.frombuffer(content.encode(), np.uint8)})


def load_record(path: Path, kind: type[T], version: int) -> T:
    try:
        arrays = read_arrays(path)
        content = json.loads(arrays["json"].tobytes())
    except DAMAGE as error:
        raise InputError(f"'{path.name}' is missing or damaged ({error}). Run the analysis again.") from None
    if content["version"] > version:
        raise InputError(f"'{path.name}' was saved by a newer version of rfshap. Upgrade rfshap to open it.")
    return _rebuild(content["record"], kind, arrays)


def _flatten(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := f"array{len(arrays)}"] = value
        return name
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _flatten(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_flatten(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(value: Any, kind: Any, arrays: dict[str, np.ndarray]) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if origin is UnionType:
        return _rebuild(value, next(option for option in inner if option is not NoneType), arrays)
    if kind is np.ndarray:
        return arrays[value]
    if hasattr(kind, "__dataclass_fields__"):
        hints = get_type_hints(kind)
        return kind(**{name: _rebuild(item, hints[name], arrays) for name, item in value.items()})
    if origin is dict:
        return {key: _rebuild(item, inner[1], arrays) for key, item in value.items()}
    return origin(_rebuild(item, inner[0], arrays) for item in value) if origin in (list, tuple) else value
