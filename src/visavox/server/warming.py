"""Loading models ahead of the first caller."""

import logging
import threading
from functools import cache

from visavox.core import InputError, MissingExtraError
from visavox.core.model_files import downloads
from visavox.demo import faces, lips, voices
from visavox.engine.pictures import pictures
from visavox.engine.roster import Roster
from visavox.gallery.access import KIOSK_VARIABLE, Role, list_keys
from visavox.gallery.gallery import Gallery
from visavox.media.video.networks import Networks
from visavox.server.tokens import set_by_user
from visavox.voice.moonshine import moonshine


def warm_up(gallery: Gallery) -> None:
    """Every model and kernel that the gallery uses, and its vectors."""
    extractions = gallery.extract([faces.scan(0), voices.speech(0), lips.track(0)], keep_samples=True)
    recogniser = gallery.recogniser
    for model in recogniser.held:
        model.matcher()
    probe = recogniser.pool(extractions)
    recogniser.evidence(probe, Roster.of({"": probe}))
    pictures(extractions, probe.get)
    gallery.preload()
    gallery.identify(extractions)
    if set_by_user(KIOSK_VARIABLE) or any(key.role == Role.KIOSK for key in list_keys(gallery.database)):
        expect_challenges(gallery).join()


@cache
def expect_challenges(gallery: Gallery) -> threading.Thread:
    """Begin, once, to load what checks a challenge. It may mean a download, so it waits for a sign of a kiosk."""
    thread = threading.Thread(target=_load_checks, args=[gallery], daemon=True)
    thread.start()
    return thread


def _load_checks(gallery: Gallery) -> None:
    for load, needed_for in ((moonshine, "spoken phrases"), (Networks.of_this_thread, "lips")):
        try:
            with downloads(gallery.recogniser.download):
                load()
        except (InputError, MissingExtraError) as error:
            logging.getLogger("visavox").warning("Kiosks cannot check %s: %s", needed_for, error)
