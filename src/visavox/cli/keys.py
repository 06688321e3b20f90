"""Commands for the service's keys."""

from dataclasses import asdict
from typing import Annotated

import typer

import visavox
from visavox.cli.options import DEFAULT_GALLERY, GalleryOption, JsonOption
from visavox.cli.output import print_json, print_table, printable, remark
from visavox.core import InputError

keys = typer.Typer(help="Add, list and revoke the service's keys.", no_args_is_help=True, rich_markup_mode=None)


@keys.command()
def add(
    name: str,
    attended: Annotated[bool, typer.Option("--attended", help="A watched kiosk, which needs no challenge.")] = False,
    events: Annotated[bool, typer.Option("--events", help="A listener, which can only follow the log.")] = False,
    admin: Annotated[bool, typer.Option("--admin", help="An administrator, who can do everything.")] = False,
    gallery: GalleryOption = DEFAULT_GALLERY,
    as_json: JsonOption = False,
) -> None:
    """Make a key and print its token. It is for an unattended kiosk unless an option says otherwise."""
    from visavox.gallery.access import Role, add_key

    roles = [role for role, asked in ((Role.ATTENDED, attended), (Role.EVENTS, events), (Role.ADMIN, admin)) if asked]
    if len(roles) > 1:
        raise InputError(name, "give only one of --attended, --events and --admin")
    with visavox.Gallery(gallery) as opened:
        key = add_key(opened.database, name, *roles)
    if as_json:
        return print_json(asdict(key))
    remark(f"Added the {key.role} key {key.name}. Its token is shown only this once:")
    return print(key.token)


@keys.command("list")
def list_(gallery: GalleryOption = DEFAULT_GALLERY, as_json: JsonOption = False) -> None:
    """List the keys, without their tokens."""
    from visavox.gallery.access import list_keys

    with visavox.Gallery(gallery, create=False) as opened:
        found = list_keys(opened.database)
    if as_json:
        return print_json([asdict(key) for key in found])
    return print_table(["name", "role", "made (UTC)"], [(key.name, key.role, str(key.created)[:16]) for key in found])


@keys.command()
def revoke(name: str, gallery: GalleryOption = DEFAULT_GALLERY, as_json: JsonOption = False) -> None:
    """Stop a key at once, on every server."""
    from visavox.gallery.access import revoke_key

    with visavox.Gallery(gallery, create=False) as opened:
        name = revoke_key(opened.database, name)
    print_json({"revoked": name}) if as_json else print(printable(f"Revoked {name}."))


@keys.command()
def unlock(name: str, gallery: GalleryOption = DEFAULT_GALLERY, as_json: JsonOption = False) -> None:
    """End the waits that a kiosk's failed tries have brought."""
    from visavox.gallery.access import unlock_key

    with visavox.Gallery(gallery, create=False) as opened:
        name = unlock_key(opened.database, name)
    print_json({"unlocked": name}) if as_json else print(printable(f"Unlocked {name}."))
