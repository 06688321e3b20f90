"""Audio and video files, opened so that the decoder reaches nothing but that one file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from visavox.media.refusal import RefusalError


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    # The decoder is handed an open file and no protocol, so a playlist or a reference has no way to open another.
    options = {"protocol_whitelist": "none"}
    with path.open("rb") as file:
        try:
            with av.open(file, "r", container_options=options, metadata_errors="replace") as container:
                yield container
        except av.FFmpegError as error:
            raise RefusalError("not audio or video that can be decoded") from error
