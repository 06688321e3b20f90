"""What a gallery's owner decides, and what that asks of one decision."""

from dataclasses import dataclass

from visavox.core import InputError, Modality


@dataclass(frozen=True)
class Question:
    rate: float  # the share of strangers that may match anyone on the roster
    required: tuple[Modality, ...] = ()
    top: int = 5  # candidates to list
    phrase: str | None = None  # what the person must be saying

    def __post_init__(self) -> None:
        if self.top < 1:
            raise InputError("top", "ask for at least one candidate")
        if self.phrase is not None and Modality.VOICE not in self.required:
            object.__setattr__(self, "required", (Modality.VOICE, *self.required))


@dataclass(frozen=True)
class Settings:
    verify_rate: float = 0.001  # the share of impostors that `verify` may accept
    identify_rate: float = 0.01  # the share of strangers that `identify` may name, at any gallery size
    required: tuple[Modality, ...] = ()  # every enrolment and every match needs these
    require_consent: bool = False  # nobody is enrolled without a note of their consent
    audit_days: float | None = None  # how long the audit log is kept; None for ever
    builtin: bool = False  # never download, and take only models that ship

    def __post_init__(self) -> None:
        for name in ("verify_rate", "identify_rate"):
            if not 1e-12 <= getattr(self, name) <= 0.1:
                raise InputError(name, "a false-match rate is a fraction from 1e-12 to 0.1; write 0.1% as 0.001")
        if unknown := set(self.required) - set(Modality):
            raise InputError("required", f"{min(unknown)!r} is not one of {', '.join(Modality)}")
        if self.audit_days is not None and not 0 < self.audit_days <= 36_500:
            raise InputError("audit_days", "the audit log can be kept for more than 0 and up to 36,500 days")
        object.__setattr__(self, "required", tuple(each for each in Modality if each in self.required))

    def question(self, verifying: bool, top: int = 5, phrase: str | None = None) -> Question:
        return Question(self.verify_rate if verifying else self.identify_rate, self.required, top, phrase)
