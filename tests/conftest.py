import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data and simulators."""
    folder = Path(os.environ.get("VISAVOX_SHARED", Path(__file__).parent.parent.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"needs the outside data in {folder}; set VISAVOX_SHARED")
    return folder.resolve()
