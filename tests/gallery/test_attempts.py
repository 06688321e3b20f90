import time

import pytest

from visavox import Gallery, InputError
from visavox.core import Decision, Outcome
from visavox.gallery import attempts
from visavox.gallery.access import Key, Role
from visavox.gallery.attempts import Attempt, WaitError, admit, forget_old, issue_challenge, settle

DOOR, GATE, ADMIN = Key("door", Role.KIOSK), Key("gate", Role.KIOSK), Key("boss", Role.ADMIN)
MATCH, NO_MATCH = Decision(Outcome.MATCH, "ada", ""), Decision(Outcome.NO_MATCH, None, "")


@pytest.fixture
def store(stored):
    with Gallery(stored) as gallery:
        yield gallery.database


@pytest.fixture
def pass_time(monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return lambda seconds: now.insert(0, now[0] + seconds)


def wait(store, attempt):
    try:
        admit(store, attempt)
    except WaitError as refusal:
        return refusal.seconds
    return 0


@pytest.mark.parametrize("name", ["ada", "nobody at all"])
def test_the_wait_grows_alike_for_any_name_however_it_is_spelt(store, pass_time, name):
    waits = []
    for number in range(13):
        settle(store, [(Attempt(DOOR, name.upper() if number % 2 else name), NO_MATCH)])
        waits.append(wait(store, Attempt(DOOR, name)))
        assert wait(store, Attempt(GATE, name)) == 0
        assert bool(wait(store, Attempt(DOOR, "ben"))) == (number >= 9)
        pass_time(waits[-1])
    assert waits == [0, 0, 0, 0, 15, 30, 60, 120, 240, 480, 900, 900, 900]


def test_a_match_that_races_a_lock_out_is_refused_and_adds_no_wait(store, pass_time):
    results = settle(store, [(Attempt(DOOR), NO_MATCH)] * 12 + [(Attempt(DOOR), MATCH)])
    assert [isinstance(each, WaitError) for each in results] == [False] * 10 + [True] * 3
    assert issue_challenge(store, DOOR).wait == wait(store, Attempt(DOOR)) == 15
    assert settle(store, [(Attempt(ADMIN, "ada"), NO_MATCH)] * 30) == [NO_MATCH] * 30


def test_a_match_clears_its_name_and_only_halves_its_keys_count(store, pass_time):
    failure, other = (Attempt(DOOR, "ada"), NO_MATCH), (Attempt(DOOR), NO_MATCH)
    settle(store, [*[failure] * 4, *[other] * 4, (Attempt(DOOR, "ada"), MATCH), *[failure] * 4, other])
    assert wait(store, Attempt(DOOR, "ada")) == 0
    settle(store, [other])
    assert wait(store, Attempt(DOOR)) == 15


def test_failures_keep_no_name_and_are_forgotten(store, pass_time):
    settle(store, [(Attempt(DOOR, "Quentin Quill"), NO_MATCH)] * 5)
    with store.reading() as transaction:
        assert "uentin" not in str(transaction.connection.execute("SELECT * FROM failures, events").fetchall())
    pass_time(3601)
    forget_old(store)
    with store.reading() as transaction:
        assert not transaction.access.reaches_before(time.time())


def test_a_challenge_is_good_once_for_a_minute_for_its_key(store, pass_time):
    first, second = (issue_challenge(store, DOOR) for _ in range(2))
    attempt = Attempt(DOOR, challenge=first.id)
    assert isinstance(settle(store, [(Attempt(GATE, challenge=first.id), MATCH)])[0], InputError)
    pass_time(59)
    assert admit(store, attempt) == first.phrase != second.phrase
    assert [each is MATCH for each in settle(store, [(attempt, MATCH)] * 2)] == [True, False]
    pass_time(2)
    for stale in (attempt, Attempt(DOOR, challenge=second.id)):
        with pytest.raises(InputError, match="used, expired or another key's"):
            admit(store, stale)


def test_a_kiosk_cannot_draw_phrases_without_end(store, pass_time, monkeypatch):
    monkeypatch.setattr(attempts, "MAX_OPEN_CHALLENGES", 2)
    for key in (DOOR, DOOR, GATE):
        issue_challenge(store, key)
    with pytest.raises(WaitError):
        issue_challenge(store, DOOR)
    pass_time(61)
    assert issue_challenge(store, DOOR).phrase


def test_someone_removed_before_their_match_is_logged_does_not_match(store):
    (result,) = settle(store, [(Attempt(DOOR), Decision(Outcome.MATCH, "gone", ""))])
    assert (result.outcome, result.person) == (Outcome.INCONCLUSIVE, None)
