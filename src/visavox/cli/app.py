"""The table of commands."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from visavox.cli import (
    files,
    first_run,
    keys,
    models,
    people,
    recognition,
    reproduce_lips,
    research,
    service,
    training,
    upkeep,
)
from visavox.core.addresses import without_password


class _Commands(TyperGroup):
    """An error of usage quotes what was typed, which may be an address with its password."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := getattr(error, "message", None), str):
                error.message = without_password(message)  # type: ignore[attr-defined]
            raise


# Plain help: Rich's would take longer to import than all the rest takes to run.
app = typer.Typer(
    cls=_Commands,
    help="Recognise people from 3D face shape, voice and 3D lip motion.\n\n"
    "Exit status: 0 done or match, 1 no match, 2 bad input or usage, 3 inconclusive.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("visavox", version("visavox"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


for command in (
    first_run.demo,
    recognition.enroll,
    recognition.identify,
    recognition.verify,
    recognition.compare,
    files.check,
    files.track,
    people.people,
    people.person,
    people.samples,
    people.rename,
    people.remove,
    people.disclose,
    people.audit,
    research.evaluate,
    research.scores,
    research.calibrate,
    training.train,
    service.serve,
    upkeep.init,
    models.models,
    upkeep.upgrade,
    upkeep.settings,
    upkeep.backup,
    upkeep.export,
):
    app.command()(command)
app.command("import")(upkeep.import_)

reproduce = typer.Typer(help="Repeat a paper's experiments on your data.", no_args_is_help=True, rich_markup_mode=None)
reproduce.command()(research.fusion)
reproduce.command()(reproduce_lips.lips)
app.add_typer(reproduce, name="reproduce")
app.add_typer(keys.keys, name="keys")
