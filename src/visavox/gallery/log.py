"""Reading the audit log."""

import csv
import io
import time
from collections.abc import Iterable
from datetime import date

from visavox.core import InputError
from visavox.core.spreadsheets import guard
from visavox.engine.settings import Settings
from visavox.gallery import people
from visavox.store import AuditEntry, Transaction
from visavox.store.log import OUTCOMES

EVERY_ENTRY = 10**9

_DAY_S = 86_400
_COLUMNS = ("id", "time", "action", "outcome", "person", "identifier", "claimed", "key")


def entries(
    transaction: Transaction,
    settings: Settings,
    most: int,
    after: int | None,
    person: str | None,
    key: str | None,
    outcome: str | None,
    since: str | date | None,
    until: str | date | None,
) -> list[AuditEntry]:
    if outcome not in (None, *OUTCOMES):
        raise InputError("outcome", f"give one of {', '.join(OUTCOMES)}")
    start = max(people.moment("since", since) if since else 0.0, kept_from(settings))
    end = people.moment("until", until, end_of_day=True) if until else None
    person_id = None if person is None else people.find(transaction, person)[0]
    return transaction.log.entries(
        most, after=after, person_id=person_id, key=key, action=outcome, since=start or None, until=end
    )


def kept_from(settings: Settings) -> float:
    return time.time() - settings.audit_days * _DAY_S if settings.audit_days else 0.0


def as_csv(log: Iterable[AuditEntry]) -> bytes:
    """For a spreadsheet, which needs the byte-order mark to read it as UTF-8."""
    text = io.StringIO()
    rows = ([guard(str(getattr(entry, column) or "")) for column in _COLUMNS] for entry in log)
    csv.writer(text).writerows([_COLUMNS, *rows])
    return text.getvalue().encode("utf-8-sig")
