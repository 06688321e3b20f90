"""Arguments in, one call, result out. Commands import what they need as they run, so that starting is quick."""

import atexit
import gc
import io
import logging
import os
import sys
import traceback

from visavox.cli.output import Exit, remark
from visavox.core import InputError, MissingExtraError


def main() -> None:
    # Work is spread over threads outside the kernels; BLAS threads on top would only fight them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal's encoding lacks is no reason to fail
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("visavox").setLevel(logging.INFO)
    logging.getLogger("visavox").addHandler(logging.StreamHandler())
    atexit.register(gc.freeze)  # spares a last collection over all that Numba loaded
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    """Ends in `SystemExit` with the command's status."""
    from visavox.cli.app import app

    try:
        app(arguments, prog_name="visavox")
    except (InputError, MissingExtraError) as error:
        remark(f"visavox: {error}")
        sys.exit(Exit.BAD_INPUT)
    except OSError as error:
        remark(f"visavox: {error.filename}: {error.strerror}" if error.filename else f"visavox: {error}")
        sys.exit(Exit.BAD_INPUT)
    except Exception:
        traceback.print_exc()
        sys.exit(Exit.INTERNAL_FAULT)  # Python's own status 1 would read as "no match"
