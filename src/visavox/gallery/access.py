"""The service's keys. A gallery keeps only a hash of each token."""

import hashlib
import secrets
from dataclasses import dataclass
from enum import StrEnum

from visavox.core import InputError, UnknownKeyError
from visavox.core.names import clean_name, likeness, new_name, spelling
from visavox.store import Database, Transaction

ADMIN_VARIABLE, KIOSK_VARIABLE = "VISAVOX_TOKEN", "VISAVOX_KIOSK_TOKEN"  # and the names of those two keys
MAX_KEYS = 10_000

_PREFIX = "vvx_"


class Role(StrEnum):
    ADMIN = "admin"
    KIOSK = "kiosk"  # may only ask, sees no scores, and gets no match without an answered challenge
    ATTENDED = "attended"  # a kiosk that needs no challenge
    EVENTS = "events"  # may only follow the log


@dataclass(frozen=True)
class Key:
    name: str
    role: Role
    created: str | None = None  # ISO 8601, UTC


@dataclass(frozen=True)
class NewKey:
    name: str
    role: Role
    token: str  # shown this once


def add_key(database: Database, name: str, role: Role = Role.KIOSK) -> NewKey:
    key = NewKey(new_name(name), role, _PREFIX + secrets.token_urlsafe(32))
    with database.writing() as transaction:
        taken = _names(transaction)
        if likeness(key.name) in map(likeness, taken):
            raise InputError(key.name, "there is a key of this name already; revoke it, or choose another name")
        if len(taken) >= MAX_KEYS:
            raise InputError(key.name, f"a gallery can have at most {MAX_KEYS:,} keys")
        transaction.access.add_key(key.name, role, _digest(key.token))
    return key


def list_keys(database: Database) -> list[Key]:
    with database.reading() as transaction:
        return [Key(name, Role(role), created) for name, role, created in transaction.access.all_keys()]


def revoke_key(database: Database, name: str) -> str:
    """Returns its exact name."""
    with database.writing() as transaction:
        if (name := _find(transaction, name)) in (ADMIN_VARIABLE, KIOSK_VARIABLE):
            raise InputError(name, "this key is not stored; change the variable, and restart the service")
        transaction.access.remove_key(name)
    return name


def unlock_key(database: Database, name: str) -> str:
    """Forget a key's failures, and so end its waits. Returns its exact name."""
    with database.writing() as transaction:
        transaction.access.clear_failures(name := _find(transaction, name))
    return name


def key_of(database: Database, token: str) -> Key | None:
    if not token.startswith(_PREFIX):
        return None
    with database.reading() as transaction:
        found = transaction.access.key(_digest(token))
    return Key(found[0], Role(found[1])) if found else None


def _find(transaction: Transaction, name: str) -> str:
    wanted = spelling(name := clean_name(name))
    for each in _names(transaction):
        if spelling(each) == wanted:
            return each
    raise UnknownKeyError(name, "there is no key of this name")


def _names(transaction: Transaction) -> list[str]:
    return [ADMIN_VARIABLE, KIOSK_VARIABLE, *(name for name, _, _ in transaction.access.all_keys())]


def _digest(token: str) -> str:
    """A token is 256 random bits, so a quick hash is as safe as a slow one."""
    return hashlib.sha256(token.encode()).hexdigest()
