import runpy
from pathlib import Path

import pytest

TRIALS = runpy.run_path(str(Path(__file__).with_name("trials.py")))


@pytest.fixture(scope="module")
def two(postgres, serving):
    """Their URLs, and the address of the gallery that they create together."""
    address = postgres.new_database()
    with serving(address, VISAVOX_TOKEN="t") as first, serving(address, VISAVOX_TOKEN="t") as second:
        yield [first.url, second.url], address


def test_two_servers_agree_on_people_and_spend_a_challenge_once(two):
    rounds, statuses = TRIALS["come_and_go"](two[0], "t", clients=4, duration_s=1)
    assert statuses == {200: 7 * rounds, 422: rounds}


def test_kills_lose_nothing_confirmed_and_a_listener_misses_nothing(two, postgres):
    *_, statuses = TRIALS["through_kills"](two[0], "t", postgres, two[1], clients=3, kills=2)
    assert set(statuses) == {200, 503}
