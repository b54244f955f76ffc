"""Finished units of work on disk, one small file each, so that damage costs one unit."""

import logging
from pathlib import Path

import numpy as np

from rfshap.storage import DAMAGE, read_arrays, write_arrays

log = logging.getLogger(__name__)


class Cache:
    """Keys are relative paths. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.damaged = 0

    def get(self, key: str | None) -> dict[str, np.ndarray] | None:
        return self._read(self.folder / f"{key}.npz") if self.folder and key else None

    def get_all(self, prefix: str | None) -> list[dict[str, np.ndarray]]:
        files = sorted((self.folder / prefix).glob("*.npz")) if self.folder and prefix else []
        return [arrays for file in files if (arrays := self._read(file))]

    def put(self, key: str | None, arrays: dict[str, np.ndarray]) -> None:
        if self.folder and key:
            path = self.folder / f"{key}.npz"
            path.parent.mkdir(parents=True, exist_ok=True)
            write_arrays(path, arrays)

    def _read(self, path: Path) -> dict[str, np.ndarray] | None:
        try:
            return read_arrays(path)
        except FileNotFoundError:
            return None
        except DAMAGE as error:
            log.info("Computing %s again, because it is damaged: %s", path, error)
            self.damaged += 1
            path.unlink(missing_ok=True)
            return None
