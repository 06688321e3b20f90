"""A data set's files to templates: each content once, through the cache, with bad files listed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from visavox.core import Family, InputError, Modality, ModelUnavailableError, Progress, Template
from visavox.datasets.manifest import Role, Row, likely_modality
from visavox.datasets.workers import Workers
from visavox.engine.extraction import Extraction, modalities_in
from visavox.engine.recogniser import Recogniser
from visavox.engine.roster import Probe
from visavox.evaluation.cache import Cache
from visavox.evaluation.failures import Problem
from visavox.evaluation.protocol import Attempt, Protocol
from visavox.gallery.batch import content_digest

_QUICK_TO_HASH = 5000  # files; fewer need no progress bar


@dataclass(frozen=True, eq=False)
class Features:
    results: Mapping[Path, Extraction | InputError]
    digests: Mapping[Path, str | None]
    modalities: Collection[Modality]

    def of(self, attempt: Attempt) -> list[Extraction]:
        return [result for path in attempt.paths if isinstance(result := self.results[path], Extraction)]

    def offered(self, paths: Iterable[Path]) -> set[Modality]:
        """The modalities that these files were meant to feed, whether or not they did."""
        found: set[Modality] = set()
        for path in paths:
            result = self.results[path]
            guess = self._fed_by_suffix.get(path.suffix.lower()) or {likely_modality(path)}
            found |= _fed(result) if isinstance(result, Extraction) else guess
        return found.intersection(self.modalities)

    def problems(self, protocol: Protocol) -> Iterator[Problem]:
        for row in {row.path: row for row in protocol.rows}.values():
            result, who = self.results[row.path], (protocol.shown(row.path), row.person, row.role.value)
            if isinstance(result, InputError):
                yield Problem(*who, result.cause)
            else:
                yield from (Problem(*who, each.reason, each.modality.value) for each in result.set_aside)

    def remarks(self, protocol: Protocol) -> Iterator[Problem]:
        """What enrolment would have warned of."""
        for row in {row.path: row for each in protocol.references for row in each.rows}.values():
            if isinstance(result := self.results[row.path], Extraction):
                who = protocol.shown(row.path), row.person, row.role.value
                for family, template in result.templates.items():
                    yield from (Problem(*who, remark, family.modality.value) for remark in template.remarks)

    def leaving(self, paths: Collection[Path]) -> "Features":
        """Of these files, those of a kind that we never read are another matcher's, and no failure of ours."""
        foreign = {path: Extraction(path.name, {}) for path in paths if not self._fed_by_suffix[path.suffix.lower()]}
        return replace(self, results={**self.results, **foreign})

    def gave_template(self, path: Path) -> bool:
        return _usable(self.results[path])

    @cached_property
    def usable(self) -> set[Modality]:
        return {family.modality for family, _ in self._templates()}

    @property
    def simulated(self) -> bool:
        return any(template.condition.startswith("simulated") for _, template in self._templates())

    def _templates(self) -> Iterator[tuple[Family, Template]]:
        for result in self.results.values():
            if isinstance(result, Extraction):
                yield from result.templates.items()

    @cached_property
    def _fed_by_suffix(self) -> dict[str, set[Modality]]:
        fed: dict[str, set[Modality]] = defaultdict(set)
        for path, result in self.results.items():
            fed[path.suffix.lower()] |= _fed(result) if isinstance(result, Extraction) else set()
        return fed


def extract_features(
    protocol: Protocol,
    recogniser: Recogniser,
    modalities: Collection[Modality],
    workers: Workers,
    progress: Progress,
    cache: Cache | None = None,
) -> Features:
    """Refuses leakage first, before the slow work."""
    protocol.refuse_training_people({})
    digests = digest_files(protocol, progress)
    refuse_shared_files(protocol, digests, lambda path: _usable(_extract(recogniser, (path, modalities))))
    firsts = {digests[row.path] or row.path: row.path for row in reversed(protocol.rows)}
    known = {
        key: dict(_cached(cache, key, recogniser, modalities)) if cache and isinstance(key, str) else {}
        for key in reversed(firsts)
    }
    jobs = {key: (firsts[key], wanted) for key in known if (wanted := [m for m in modalities if m not in known[key]])}
    fresh = {}
    for done, (key, result) in enumerate(zip(jobs, workers.map(_extract, jobs.values(), recogniser), strict=True), 1):
        fresh[key] = result
        if cache and isinstance(key, str) and isinstance(result, Extraction):
            # A reason for setting aside may pass, as a missing extra does, so it is never cached.
            for modality in set(jobs[key][1]) - {each.modality for each in result.set_aside}:
                cache.save(key, modality.encode(), _arrays(result, modality))
        progress("Reading captures", done, len(jobs))
    if cache:
        cache.keep_only(set(digests.values()))
    keys = {row.path: digests[row.path] or row.path for row in protocol.rows}
    results = {path: _merged(known[key], fresh.get(key, Extraction(path.name, {}))) for path, key in keys.items()}
    return Features(results, digests, modalities)


def digest_files(protocol: Protocol, progress: Progress) -> dict[Path, str | None]:
    """None for a file that cannot be opened; reading it will give the cause."""
    digests: dict[Path, str | None] = dict.fromkeys(row.path for row in (*protocol.rows, *protocol.training))
    for done, path in enumerate(digests, 1):
        with suppress(InputError, OSError):
            digests[path] = content_digest(path) if path.is_file() or path.is_dir() else None
        if len(digests) > _QUICK_TO_HASH:
            progress("Checking files", done, len(digests))
    return digests


def refuse_shared_files(protocol: Protocol, digests: Mapping[Path, str | None], usable: Callable[[Path], bool]) -> None:
    """Equal files that hold nothing, such as two empty ones, are only bad files."""
    first: dict[str | None, Row] = {}
    for row in (*protocol.training, *protocol.rows):
        earlier = first.setdefault(digests[row.path], row)
        # A trial list puts files on both sides by design.
        clash = earlier.role != row.role and (not protocol.listed or earlier.role == Role.TRAIN)
        if clash and digests[row.path] and usable(row.path):
            where = protocol.shown(earlier.path) + (f" on line {earlier.line}" if earlier.line else "")
            cause = f"{protocol.shown(row.path)} ({row.role}) has the same content as {where} ({earlier.role})"
            raise protocol.leak(row, f"{cause}; a file can have one role only")


def _arrays(extraction: Extraction, modality: Modality) -> dict[str, Any]:
    """None at all where the capture lacks the modality."""
    for family, each in extraction.templates.items():
        if family.modality == modality:
            details = {f"detail{index}": np.frombuffer(detail, np.uint8) for index, detail in enumerate(each.details)}
            said = {"model": family.model_id, "condition": each.condition, "remarks": np.array(each.remarks, str)}
            return {"vector": each.vector, "quality": each.quality, **said, **details}
    return {}


def _cached(
    cache: Cache, digest: str, recogniser: Recogniser, modalities: Collection[Modality]
) -> Iterator[tuple[Modality, Probe]]:
    """An entry of another model counts as unknown."""
    for modality in modalities:
        with suppress(KeyError, ModelUnavailableError):
            if (arrays := cache.load(digest, modality.encode())) == {}:
                yield modality, {}
            elif arrays and (model_id := str(arrays["model"])) == recogniser.models_of(modality)[-1].id:
                details = tuple(array.tobytes() for name, array in arrays.items() if name.startswith("detail"))
                condition, remarks = str(arrays["condition"]), tuple(arrays["remarks"].tolist())
                template = Template(arrays["vector"], float(arrays["quality"]), condition, details, remarks)
                yield modality, {Family.of(modality, model_id, condition): template}


def _extract(recogniser: Recogniser, job: tuple[Path, Collection[Modality]]) -> Extraction | InputError:
    try:
        return recogniser.extract(*job)
    except InputError as error:  # a bad file is listed, and the run goes on
        return error


def _merged(known: Mapping[Modality, Probe], fresh: Extraction | InputError) -> Extraction | InputError:
    if isinstance(fresh, InputError):
        return fresh
    return replace(fresh, templates={f: each for own in (*known.values(), fresh.templates) for f, each in own.items()})


def _usable(result: Extraction | InputError) -> bool:
    return isinstance(result, Extraction) and bool(result.templates)


def _fed(extraction: Extraction) -> set[Modality]:
    return {*modalities_in([extraction]), *(each.modality for each in extraction.set_aside)}
