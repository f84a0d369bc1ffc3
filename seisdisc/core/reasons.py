"""Why a record is skipped or gets no label, and the flags on a record that is used."""

from enum import StrEnum, auto
from typing import Any


class Flag(StrEnum):
    """A warning on a record that is still used. docs/inputs.md explains each one."""

    SHORT = auto()
    CLIPPED = auto()
    LOW_SNR = auto()
    NO_NOISE = auto()
    SECOND_EVENT = auto()
    MORE_EVENTS = auto()
    DROPOUT = auto()
    SPIKES = auto()
    TRUNCATED = auto()
    DAMAGED = auto()
    MIXED_RATES = auto()
    UNKNOWN_ORIENTATION = auto()
    NOT_VERTICAL = auto()
    OTHER_EVENT = auto()
    STARTS_AFTER_P = auto()
    ONSET_MISMATCH = auto()
    DEPTH_CONFLICT = auto()
    TIME_ALONE = auto()
    ORIGIN_MISMATCH = auto()


class Reason(StrEnum):
    """The code at the start of a ``reason`` cell. docs/inputs.md explains each one."""

    # The file cannot be read.
    MISSING = auto()
    EMPTY = auto()
    CUT_OFF = auto()
    UNREADABLE = auto()
    CRASHED = auto()
    NOT_WAVEFORM = auto()
    UNKNOWN_FORMAT = auto()
    NOT_TIME_SERIES = auto()
    NO_SAMPLES = auto()
    TOO_LARGE = auto()
    # The record is skipped.
    NO_VERTICAL = auto()
    NO_CHANNEL = auto()
    DEAD = auto()
    OVERLAP = auto()
    LOW_RATE = auto()
    NO_ONSET = auto()
    BAD_ONSET = auto()
    TOO_SHORT = auto()
    GAP = auto()
    REJECTED = auto()
    # The record could not be collected from an archive.
    NO_DATA = auto()
    AMBIGUOUS = auto()
    NO_NETWORK = auto()
    NO_STATION = auto()
    BAD_CODE = auto()
    RESTRICTED = auto()
    REFUSED = auto()
    # The record or the event is uncertain.
    WEAK_EVIDENCE = auto()
    UNFAMILIAR = auto()
    DROPOUT = auto()
    OUT_OF_RANGE = auto()
    NO_S = auto()
    OTHER_EVENT = auto()
    DOUBTFUL_ONSET = auto()
    CONFLICT = auto()
    ORIGIN_MISMATCH = auto()

    def because(self, sentence: str) -> "Explanation":
        """Return this reason with a sentence for the user.

        >>> reason = Reason.GAP.because("the window holds a gap")
        >>> reason, reason.code is Reason.GAP
        ('gap: the window holds a gap', True)
        """
        return Explanation(self, sentence)


class Explanation(str):
    """The text of a ``reason`` cell. It keeps its ``code`` and ``sentence``, so that nothing parses it."""

    __slots__ = ("code", "sentence")
    code: Reason | None
    sentence: str

    def __new__(cls, code: Reason | None = None, sentence: str = "") -> "Explanation":
        text = super().__new__(cls, f"{code}: {sentence}" if code else "")
        text.code, text.sentence = code, sentence
        return text

    def __getnewargs__(self) -> Any:
        return self.code, self.sentence


NO_REASON = Explanation()
