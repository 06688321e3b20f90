"""`visavox.evaluate`: from a data set to a report."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from visavox.core import InputError, Modality, Model, Progress, no_progress
from visavox.core.addresses import Location
from visavox.datasets.manifest import read_rows
from visavox.datasets.workers import Workers
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.evaluation import fusing
from visavox.evaluation.cache import Cache
from visavox.evaluation.comparing import compare_all
from visavox.evaluation.features import Features, extract_features, refuse_shared_files
from visavox.evaluation.findings import check_threshold
from visavox.evaluation.measured import Measured
from visavox.evaluation.origin import Origin
from visavox.evaluation.outside import Embed, Vectors, embed_files, read_embeddings
from visavox.evaluation.protocol import Protocol
from visavox.evaluation.scores import FUSED, GALLERY
from visavox.evaluation.trial_lists import read_trial_list
from visavox.gallery.gallery import recogniser_of
from visavox.scoring.rules import RULES

AnyPath = str | os.PathLike[str]


def evaluate(
    manifest: AnyPath,
    out: AnyPath,
    matchers: Mapping[str, Embed] | None = None,
    rules: Mapping[str, fusing.Rule] | None = None,
    *,
    embeddings: Mapping[str, AnyPath] | None = None,
    fuse: Collection[str] = (),
    modalities: Collection[Modality | str] = (),
    gallery: Location | None = None,
    models: Sequence[AnyPath] = (),
    trials: AnyPath | None = None,
    threshold: float | None = None,
    data: Origin | str | None = None,
    cache: bool = True,
    bob: bool = False,
    cluster: str | None = None,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Measure recognition on a manifest or a folder, write the report into `out`, and return what results.json holds.

    A matcher turns a file's `Path` into a vector, or into None if the file is not for it. A rule turns supports
    (matchers, probes, people) into (probes, people). The other options are those of `visavox evaluate`.
    """
    from visavox.evaluation.report.evaluation import publish  # calibrating needs no Matplotlib
    from visavox.evaluation.report.page import report_folder

    source, matchers, rules = Path(manifest), matchers or {}, rules or {}
    files, origin = {name: Path(each) for name, each in (embeddings or {}).items()}, Origin(data) if data else None
    wanted = [each for each in Modality if each in (set(map(Modality, modalities)) or Modality)]
    _check_names([*matchers, *files], rules)
    fusing.check_choice(fuse, [*wanted, *matchers, *files])
    check_threshold(threshold)
    inputs = [Path(each) for each in (source, gallery, trials, *models, *files.values()) if each]
    with report_folder(Path(out), *inputs, keep_cache=cache) as draft:
        protocol = read_trial_list(Path(trials), source) if trials else Protocol.of(source, read_rows(source))
        outside = [read_embeddings(name, file, protocol) for name, file in files.items()]
        recogniser, settings = choose_system(gallery, models)
        settings = replace(settings, required=tuple(each for each in settings.required if each in wanted))
        kept = Cache(Path(out) / "cache") if cache else None
        with Workers(cluster) as workers:
            features = extract_features(protocol, recogniser, wanted, workers, progress, kept)
            digests = {row.path: features.digests[row.path] for row in protocol.rows}
            outside = [*(embed_files(*each, digests, kept, progress) for each in matchers.items()), *outside]
            refuse_shared_files(protocol, features.digests, lambda path: _stood_for(path, outside))
            taken = {path for path in digests if any(each.takes(path) for each in outside)}
            features = features.leaving(taken)
            problems = [*features.problems(protocol), *(one for each in outside for one in each.problems(protocol))]
            protocol = narrowed(protocol, features, recogniser, taken)
            ours = (
                compare_all(protocol, features, recogniser, settings, workers, progress)
                if features.usable
                else ({}, {})
            )
        measured = Measured(protocol, features, outside, *ours, problems, recogniser, settings)
        return publish(measured.findings(fuse, rules, threshold, origin), draft, bob)


def choose_system(gallery: Location | None = None, models: Sequence[AnyPath] = ()) -> tuple[Recogniser, Settings]:
    """The default models or a gallery's newest, with any of them replaced by a model file. Nobody enrolled is read."""
    recogniser, settings = recogniser_of(gallery)
    return recogniser.with_models(map(Model.load, models)), settings


def narrowed(protocol: Protocol, features: Features, recogniser: Recogniser, others: Collection[Path] = ()) -> Protocol:
    """The attempts that offer a wanted modality, or a file for other matchers. Refuses none at all, and leaks."""
    if not (features.usable or others):
        first = next(features.problems(protocol), None)
        why = f"; for example, {first.path}: {first.cause}" if first else ""
        raise InputError(protocol.source, f"no file holds a usable {' or '.join(features.modalities)} capture{why}")
    trained = {str(m): recogniser.models_of(m)[-1].load().settings.get("training_people", ()) for m in features.usable}
    protocol.refuse_training_people(trained)
    return protocol.keeping({path for path in features.results if features.offered([path]) or path in others})


def _check_names(matchers: Sequence[str], rules: Collection[str]) -> None:
    for name in matchers:
        if not name.strip() or name in (*Modality, FUSED, GALLERY) or matchers.count(name) > 1:
            raise InputError(repr(name), "give each of your matchers a name of its own, which is not a modality's")
    for name in set(rules).intersection(RULES):
        raise InputError(repr(name), "one of Visavox's rules has this name; give yours another")


def _stood_for(path: Path, outside: Sequence[Vectors]) -> bool:
    """Whether a file's content lies behind a vector. An empty one only holds the place of a file that is elsewhere."""
    return any(path in each.found for each in outside) and path.stat().st_size > 0
