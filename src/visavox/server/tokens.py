"""Whose a bearer token is: one of this server's own, or a key in the gallery."""

import asyncio
import os
import secrets

from visavox.core import InputError
from visavox.gallery.access import ADMIN_VARIABLE, KIOSK_VARIABLE, Key, Role, key_of
from visavox.store import Database

_ADMIN, _KIOSK = Key(ADMIN_VARIABLE, Role.ADMIN), Key(KIOSK_VARIABLE, Role.KIOSK)


def set_by_user(variable: str) -> str:
    return os.environ.get(variable, "").strip()


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.admin, self.kiosk = (set_by_user(key.name) or secrets.token_urlsafe(24) for key in (_ADMIN, _KIOSK))
        if self.admin == self.kiosk:
            raise InputError(KIOSK_VARIABLE, f"must differ from {ADMIN_VARIABLE}")
        # A browser's history keeps the links that it opens, so the printed one has a token that opening it spends.
        self.link = None if set_by_user(ADMIN_VARIABLE) else secrets.token_urlsafe(24)

    async def key(self, offered: str) -> Key | None:
        for token, key in ((self.admin, _ADMIN), (self.link, _ADMIN), (self.kiosk, _KIOSK)):
            if token and secrets.compare_digest(offered.encode("latin-1"), token.encode()):
                return key
        return await asyncio.to_thread(key_of, self._database, offered)

    def exchange(self, offered: str) -> str | None:
        """The lasting token for the link's, which then stops working."""
        if offered != self.link:
            return None
        self.link = None
        return self.admin
