"""The one way to write output: whole or not at all, and over nothing but an earlier output of the same kind.

Enter the block before the work starts, so that a refusal comes first, and write to the draft that it gives.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from visavox.core.drafts import drafting, explained, unwinding_on_sigterm
from visavox.core.errors import InputError
from visavox.core.output_kinds import MODEL, PICTURE, PREVIEW, REPORT, TRACK, FileKind, FolderKind, holds_report

__all__ = ["MODEL", "PICTURE", "PREVIEW", "REPORT", "TRACK", "holds_report", "output_file", "output_folder"]

_LEDGER_LINE = re.compile(r"^([0-9a-f]{64})  ((?:[\w-]+/)?[\w-][\w.-]*)$", re.MULTILINE)  # never leads outside


@contextmanager
def output_file(
    path: str | os.PathLike[str], kind: FileKind | None = None, inputs: Iterable[object] = (), *, private: bool = False
) -> Iterator[Path]:
    """A draft that becomes `path` when the block ends well, if it was written. Without a kind, nothing is replaced.

    A private draft exists already, empty and readable by its owner alone. Inputs that are not paths are passed over.
    """
    path, target = Path(path), Path(os.path.realpath(path))
    _refuse_inputs([path], inputs)
    if os.path.isdir(target) or not os.path.isdir(target.parent):  # noqa: PTH112  (Path.is_dir may raise)
        raise InputError(path, "this needs a file name in a folder that exists")
    with drafting(target, path) as folder:
        _check_file(path, kind)
        draft = folder / target.name
        if private:
            draft.touch(0o600)
        yield draft
        if draft.exists() and draft.stat().st_size:
            if kind:
                kind.seal(draft)
            _check_file(path, kind)  # other programs do not heed our lock
            _publish(draft, target, keep_mode=not private)


@contextmanager
def output_folder(
    path: str | os.PathLike[str], kind: FolderKind = REPORT, inputs: Iterable[object] = ()
) -> Iterator[Path]:
    """A draft folder whose files take the place of the last run's when the block ends well. No other file is touched.

    `path` exists within the block, for what must outlast an interruption, such as a cache.
    """
    path = Path(path)
    with unwinding_on_sigterm(), _made(path), drafting(path.absolute() / kind.ledger, path) as draft:
        with explained(path):
            ours = _written(path, kind)
            _refuse_inputs([path / name for name in (*ours, *kind.names_in(path))], inputs)
            _refuse_others(path, kind, kind.names_in(path), ours)
            _list(path / kind.ledger, ours.items(), draft)
        try:
            yield draft
            with explained(path):
                _exchange(draft, path, kind)
        finally:
            if not ours and all(each.name.startswith(".visavox-") for each in path.iterdir()):
                (path / kind.ledger).unlink(missing_ok=True)


def _refuse_inputs(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    identities = {_identity(output): output for output in outputs}
    for source in inputs if identities else ():
        if isinstance(source, str | os.PathLike) and (output := identities.get(_identity(Path(source)))):
            raise InputError(output, "this command already uses this file; its output needs a place of its own")


def _identity(path: Path) -> object:
    """The same through links, and for every spelling of a name."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return os.path.normcase(os.path.abspath(path))  # noqa: PTH100  (also folds `..`)
    return status.st_dev, status.st_ino


def _check_file(path: Path, kind: FileKind | None) -> None:
    with explained(path), suppress(FileNotFoundError):
        if path.lstat() and not (kind and path.is_file() and kind.recognises(path)):
            other = f", and is not a {kind.name} that Visavox wrote" if kind else ""
            raise InputError(path, f"this file already exists{other}; choose another name")


def _publish(draft: Path, target: Path, keep_mode: bool = True) -> None:
    with draft.open("r+b") as file:
        os.fsync(file)
    if keep_mode and target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """The folder and its parents, of which those that stay empty go again."""
    missing = [each for each in (folder, *folder.parents) if not os.path.lexists(each)]
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with suppress(OSError):
            for each in missing:
                each.rmdir()


def _written(folder: Path, kind: FolderKind) -> dict[str, str]:
    """The digests of the files that are still as we wrote them, by name."""
    if not (folder / kind.ledger).exists():
        return {name: _digest(folder / name) for name in kind.unlisted(folder)}
    listed = _LEDGER_LINE.findall((folder / kind.ledger).read_text("utf-8", "replace"))
    return {name: digest for digest, name in listed if _digest(folder / name) == digest}


def _digest(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _refuse_others(folder: Path, kind: FolderKind, names: Iterable[str], ours: Collection[str]) -> None:
    for name in names:
        if name not in ours and os.path.lexists(folder / name):
            cause = f"the {kind.name} would replace this file, which Visavox did not write or which has been changed"
            raise InputError(folder / name, f"{cause}; move it, or choose another folder")


def _list(ledger: Path, entries: Iterable[tuple[str, str]], draft: Path) -> None:
    (draft / ledger.name).write_text("".join(f"{digest}  {name}\n" for name, digest in entries), "utf-8")
    _publish(draft / ledger.name, ledger)


def _exchange(draft: Path, folder: Path, kind: FolderKind) -> None:
    new = {path.relative_to(draft).as_posix(): _digest(path) for path in sorted(draft.rglob("*")) if path.is_file()}
    old = _written(folder, kind)
    _refuse_others(folder, kind, new, old)
    for name in new:
        (folder / name).parent.mkdir(exist_ok=True)
    _list(folder / kind.ledger, [*old.items(), *new.items()], draft)  # after a kill, both are known as ours
    try:
        _move(draft, folder, new, old)
    except OSError:
        raise
    except BaseException:  # asked to stop: the last moves take no time, and half of each run would be neither
        _move(draft, folder, new, old)
        raise
    _list(folder / kind.ledger, new.items(), draft)


def _move(draft: Path, folder: Path, new: Collection[str], old: Collection[str]) -> None:
    for name in set(old).difference(new):
        (folder / name).unlink(missing_ok=True)
    for name in new:
        if (draft / name).exists():
            _publish(draft / name, folder / name)
    for inner in {(folder / name).parent for name in old} - {folder}:
        with suppress(OSError):
            inner.rmdir()
