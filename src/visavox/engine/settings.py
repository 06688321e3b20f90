"""What a gallery's owner decides."""

from dataclasses import dataclass

from visavox.core import InputError, Modality


@dataclass(frozen=True)
class Settings:
    verify_rate: float = 0.001  # the share of impostors that `verify` may accept
    identify_rate: float = 0.01  # the share of strangers that `identify` may name, at any gallery size
    required: tuple[Modality, ...] = ()  # every enrolment and every match needs these

    def __post_init__(self) -> None:
        for name in ("verify_rate", "identify_rate"):
            if not 1e-12 <= getattr(self, name) <= 0.1:
                raise InputError(name, "a false-match rate is a fraction from 1e-12 to 0.1; write 0.1% as 0.001")
        if unknown := set(self.required) - set(Modality):
            raise InputError("required", f"{min(unknown)!r} is not one of {', '.join(Modality)}")
        object.__setattr__(self, "required", tuple(each for each in Modality if each in self.required))
