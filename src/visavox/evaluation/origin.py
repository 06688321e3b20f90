"""Whether figures come from real or simulated data. Every report says."""

from enum import StrEnum


class Origin(StrEnum):
    REAL = "real"
    SIMULATED = "simulated"
    MIXED = "mixed"


def describe(stated: Origin | None, simulated: bool = False) -> str:
    """`simulated` is for data that holds tracks so marked, which no statement can make real."""
    if stated == Origin.SIMULATED:
        return "Simulated data"
    if stated:
        return "Real and simulated data" if simulated or stated == Origin.MIXED else "Real data"
    return "Includes simulated lip tracks" if simulated else "Data not labelled as real or simulated"
