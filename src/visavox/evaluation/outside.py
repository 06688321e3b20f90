"""A researcher's own matchers: a function from a file to a vector, or a file of vectors. They score by cosine."""

from __future__ import annotations

import marshal
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from visavox.core import InputError, Progress
from visavox.datasets.manifest import locate
from visavox.evaluation.cache import Cache
from visavox.evaluation.failures import Problem
from visavox.evaluation.protocol import Attempt, Protocol, TrialList

Embed = Callable[[Path], ArrayLike | None]
"""A file's vector, or None for a file that is not for this matcher."""

_BLOCK = 1 << 22  # numbers


@dataclass(frozen=True, eq=False)
class Vectors:
    name: str
    found: Mapping[Path, np.ndarray]  # of unit length
    failed: Mapping[Path, str]  # the causes, for files of a kind that it takes

    @classmethod
    def of(cls, name: str, results: Mapping[Path, np.ndarray | str]) -> Vectors:
        """It takes the kinds of file, by suffix, for which it gave any vector; any other that it lacks has failed."""
        found = {path: each for path, each in results.items() if not isinstance(each, str)}
        if not found:
            path, cause = next(iter(results.items()))
            raise InputError(name, f"no file of the data set got a vector; for example, {path}: {cause}")
        lengths = {len(vector): path for path, vector in found.items()}
        if len(lengths) > 1:
            examples = ", ".join(f"{length} for {path}" for length, path in list(lengths.items())[:2])
            raise InputError(name, f"the vectors must have one length; they have {examples}")
        taken = {path.suffix.lower() for path in found}
        failed = {
            path: str(each) for path, each in results.items() if path not in found and path.suffix.lower() in taken
        }
        return cls(name, found, failed)

    def takes(self, path: Path) -> bool:
        return path in self.found or path in self.failed

    def problems(self, protocol: Protocol) -> Iterator[Problem]:
        for row in {row.path: row for row in protocol.rows if row.path in self.failed}.values():
            yield Problem(protocol.shown(row.path), row.person, row.role.value, self.failed[row.path], self.name)

    def cosines(self, protocol: Protocol, trials: TrialList) -> np.ndarray:
        """(trials,) between each side's mean vector; NaN where one has none."""
        probes, references = self._pooled(protocol.probes), self._pooled(protocol.references)
        if not protocol.listed:
            return (probes @ references.T).ravel()
        parts = np.array_split(np.arange(len(trials.probes)), len(trials.probes) * probes.shape[1] // _BLOCK + 1)
        return np.concatenate([np.vecdot(probes[trials.probes[i]], references[trials.references[i]]) for i in parts])

    def _pooled(self, attempts: Sequence[Attempt]) -> np.ndarray:
        sums = np.zeros((len(attempts), len(next(iter(self.found.values())))))
        for total, attempt in zip(sums, attempts, strict=True):
            total += sum(self.found[path] for path in attempt.paths if path in self.found)
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        return sums / np.where(lengths > 0, lengths, np.nan)


def embed_files(
    name: str, embed: Embed, digests: Mapping[Path, str | None], cache: Cache | None, progress: Progress
) -> Vectors:
    """Calls `embed` on one file at a time, in this thread, so that it need be neither thread-safe nor picklable.

    A function's weights can change unseen, so its first vector is always made afresh. That and its code key the cache.
    """
    code, version = getattr(embed, "__code__", None), b""
    results: dict[Path, np.ndarray | str] = {}
    for done, (path, digest) in enumerate(digests.items(), 1):
        if not (version and cache and digest):
            results[path] = result = _embedded(embed, path)
            if not version and isinstance(result, np.ndarray):
                version = result.tobytes() + marshal.dumps(code and (code.co_code, code.co_consts, code.co_names), 2)
        else:
            key = version + os.fsencode(path.resolve())  # it may go by the name too
            kept = cache.load(digest, key)
            results[path] = result = kept["vector"] if kept else _embedded(embed, path)
            if not kept and isinstance(result, np.ndarray):
                cache.save(digest, key, {"vector": result})
        progress(f"Running {name}", done, len(digests))
    return Vectors.of(name, results)


def read_embeddings(name: str, file: Path, protocol: Protocol) -> Vectors:
    """An .npz of `paths`, as the manifest has them, and `vectors`, a row each."""
    form = "`paths` as an array of text, such as np.array(paths, dtype=str), and `vectors` with a row of numbers each"
    try:
        with file.open("rb") as opened, np.lib.npyio.NpzFile(opened, allow_pickle=False) as arrays:
            paths, vectors = arrays["paths"].astype(str), arrays["vectors"].astype(np.float64)
    except OSError as error:
        raise InputError(file, error.strerror or str(error)) from error
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
        raise InputError(file, f"this must be an .npz file that holds {form}") from error
    if paths.ndim != 1 or vectors.ndim < 2 or len(paths) != len(vectors):
        raise InputError(file, f"`paths` has shape {paths.shape} and `vectors` {vectors.shape}; it must hold {form}")
    rows: dict[Path, np.ndarray] = {}
    for written, vector in zip(paths.tolist(), vectors, strict=True):
        if not np.array_equal(rows.setdefault(locate(protocol.root, written).resolve(), vector), vector, True):
            raise InputError(file, f"{written!r} has two different vectors")
    results = {row.path: _unit(rows.get(row.path.resolve())) for row in protocol.rows}
    if not any(path.resolve() in rows for path in results):
        example = protocol.shown(protocol.rows[0].path)
        raise InputError(file, f"none of its paths is in the data set; write them as the manifest does: {example}")
    return Vectors.of(name, results)


def _embedded(embed: Embed, path: Path) -> np.ndarray | str:
    try:
        return _unit(embed(path))
    except Exception as error:  # one bad file must not end the run, whatever the function makes of it
        return f"{type(error).__name__}: {error}"


def _unit(vector: ArrayLike | None) -> np.ndarray | str:
    if vector is None:
        return "it has no vector"
    flat = np.asarray(vector, np.float64).ravel()
    length = np.linalg.norm(flat)
    return flat / length if 0 < length < np.inf else "its vector is zero or not finite"
