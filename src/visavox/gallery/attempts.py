"""What stands around a query to the service: its challenge, the lock-out, and its entry in the log."""

import math
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass

from visavox.core import Decision, InputError, Outcome
from visavox.gallery import people
from visavox.gallery.access import Key, Role
from visavox.store import Database, Transaction
from visavox.store.access import Failures
from visavox.store.log import REFUSED
from visavox.store.people import name_marks
from visavox.voice.phrase import random_phrase

CHALLENGE_S = 60
MAX_OPEN_CHALLENGES = 1000  # or a kiosk could draw phrases until it met one that it has a recording of
KEY_FAILURES, NAME_FAILURES = 10, 5  # the one that brings the first wait
FIRST_WAIT_S, LONGEST_WAIT_S = 15, 900
REMEMBERED_S = 3600

_ANY_CLAIM = -1
_STALE = "it is used, expired or another key's; ask for a new one"
_OVERTAKEN = Decision(Outcome.INCONCLUSIVE, None, "The gallery changed during the check. Please try again.")

Result = Decision | InputError


class WaitError(InputError):
    def __init__(self, source: str, why: str, seconds: int) -> None:
        super().__init__(source, f"{why}; wait {seconds} s")
        self.seconds = seconds


@dataclass(frozen=True)
class Challenge:
    id: str
    phrase: str
    expires_in: int  # seconds
    wait: int  # seconds for which the key is still locked out


@dataclass(frozen=True)
class Attempt:
    key: Key
    claim: str | None = None
    challenge: str | None = None

    def counters(self) -> dict[int, int]:
        """Where its failure is counted, and how many are allowed there. All are this key's own."""
        if self.key.role == Role.ADMIN:
            return {}
        return {_ANY_CLAIM: KEY_FAILURES} | ({} if self.claim is None else {name_marks(self.claim)[0]: NAME_FAILURES})


def issue_challenge(database: Database, key: Key) -> Challenge:
    with database.writing() as transaction:
        unanswered = transaction.access.open_challenges(key.name, time.time() - CHALLENGE_S)
        if unanswered >= MAX_OPEN_CHALLENGES and key.role != Role.ADMIN:
            raise WaitError(key.name, f"{unanswered:,} challenges are unanswered", CHALLENGE_S)
        issued = Challenge(secrets.token_hex(16), random_phrase(), CHALLENGE_S, _wait(transaction, Attempt(key)))
        transaction.access.add_challenge(issued.id, key.name, issued.phrase)
    return issued


def admit(database: Database, attempt: Attempt) -> str | None:
    """The phrase of its challenge. This only spares work: `settle` has the last word."""
    with database.reading() as transaction:
        if refusal := _lock_out(transaction, attempt):
            raise refusal
        if attempt.challenge is None:
            return None
        if phrase := transaction.access.phrase(attempt.challenge, attempt.key.name, time.time() - CHALLENGE_S):
            return phrase
    raise InputError("challenge", _STALE)


def settle(database: Database, attempts: Iterable[tuple[Attempt, Result]]) -> list[Result]:
    """Log each result and return it, or the refusal that takes its place.

    Writes take turns across all servers, so attempts made at once can neither share a challenge nor outrun a lock-out.
    """
    with database.writing() as transaction:
        return [_settle(transaction, attempt, result) for attempt, result in attempts]


def forget_old(database: Database) -> None:
    with database.reading() as transaction:
        due = transaction.access.reaches_before(time.time() - REMEMBERED_S)
    if due:
        with database.writing() as transaction:
            transaction.access.forget_before(time.time() - REMEMBERED_S)


def _settle(transaction: Transaction, attempt: Attempt, result: Result) -> Result:
    if attempt.challenge is not None and not transaction.access.spend_challenge(attempt.challenge, attempt.key.name):
        result = result if isinstance(result, InputError) else InputError("challenge", _STALE)
    result = _lock_out(transaction, attempt) or result
    matched = result.person if isinstance(result, Decision) else None
    person_id = people.number_of(transaction, matched or attempt.claim)
    if matched and person_id is None:
        result, matched = _OVERTAKEN, None
    transaction.log.record(result.outcome if isinstance(result, Decision) else REFUSED, person_id, attempt.key.name)
    if not isinstance(result, WaitError):
        _count(transaction, attempt, failed=matched is None)
    return result


def _count(transaction: Transaction, attempt: Attempt, failed: bool) -> None:
    """A match only halves the key's count, or each honest visitor would give an impostor a fresh start."""
    for claim in attempt.counters():
        number, latest = _failures(transaction, attempt, claim)
        if failed:
            transaction.access.set_failures(attempt.key.name, claim, Failures(number + 1, time.time()))
        elif number:
            left = number // 2 if claim == _ANY_CLAIM else 0
            transaction.access.set_failures(attempt.key.name, claim, Failures(left, latest))


def _lock_out(transaction: Transaction, attempt: Attempt) -> WaitError | None:
    seconds = _wait(transaction, attempt)
    return WaitError(attempt.key.name, "too many failed tries", seconds) if seconds else None


def _wait(transaction: Transaction, attempt: Attempt) -> int:
    ends = [0.0]
    for claim, allowed in attempt.counters().items():
        number, latest = _failures(transaction, attempt, claim)
        if number >= allowed:
            ends.append(latest + min(LONGEST_WAIT_S, FIRST_WAIT_S * 2 ** (number - allowed)))
    return max(0, math.ceil(max(ends) - time.time()))


def _failures(transaction: Transaction, attempt: Attempt, claim: int) -> Failures:
    return transaction.access.failures(attempt.key.name, claim, time.time() - REMEMBERED_S)
