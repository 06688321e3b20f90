"""Keys, and what the caller's own may do."""

from typing import Annotated

from fastapi import APIRouter, Path, Request
from pydantic import Field

from visavox.gallery import access
from visavox.gallery.access import Key, NewKey, Role
from visavox.server.guard import bearer
from visavox.server.routes.inputs import Body
from visavox.server.service import Service
from visavox.server.warming import expect_challenges

KeyName = Annotated[str, Path(description="The key's name, percent-encoded.")]


class WantedKey(Body):
    name: str = Field(description="What the log will call it.")
    role: Role = Field(Role.KIOSK, description="kiosk, attended, events or admin.")


def add_routes(router: APIRouter, service: Service) -> None:
    database = service.gallery.database

    @router.get("/keys")
    def keys() -> list[Key]:
        """The stored keys, without their tokens."""
        return access.list_keys(database)

    @router.post("/keys")
    def add_key(wanted: WantedKey) -> NewKey:
        """Make a key. Its token is given only this once."""
        return access.add_key(database, wanted.name, wanted.role)

    @router.delete("/keys/{name:path}")
    def revoke_key(name: KeyName) -> dict[str, str]:
        """Stop a key at once, on every server."""
        return {"revoked": access.revoke_key(database, name)}

    @router.post("/unlock/{name:path}")
    def unlock_key(name: KeyName) -> dict[str, str]:
        """End the waits that a kiosk's failed tries have brought."""
        return {"unlocked": access.unlock_key(database, name)}

    @router.get("/role")
    async def role(request: Request) -> dict[str, Role]:
        """What the caller's key may do."""
        if request.scope["key"].role == Role.KIOSK:  # a kiosk's page asks as it opens
            expect_challenges(service.gallery)
        return {"role": request.scope["key"].role}

    @router.post("/link")
    async def spend_link(request: Request) -> dict[str, str | None]:
        """Exchange the token of the link that the service printed for the lasting one. Any other gets null."""
        return {"token": service.tokens.exchange(bearer(request.scope))}
