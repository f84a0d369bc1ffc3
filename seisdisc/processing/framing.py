"""Where the window lies against the onset, and the frames and bands in which it is measured."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from seisdisc.core.errors import UsageError

WINDOW_SAMPLES = 4096
LEAD_SAMPLES = 1024
"""Samples kept from before the onset, as a measure of the noise."""
FRAME_SAMPLES = 16
MAIN_BANDS = 14
"""Every record must hold these. Any above them add evidence where a record's rate allows."""
RATE_LIMITS_HZ = (1.0, 1000.0)
MAX_DELAY_SAMPLES = 4096
USABLE_SHARE_OF_RATE = 0.4
"""Digitisers' anti-alias filters set in above this share of the sampling rate."""


@dataclass(frozen=True, kw_only=True)
class Framing:
    """``bands_hz`` holds the centres of overlapping bands, between the outer edges of the first and last."""

    rate_hz: float
    delay_s: float
    bands_hz: tuple[float, ...]
    window_samples: int = WINDOW_SAMPLES
    lead_samples: int = LEAD_SAMPLES
    frame_samples: int = FRAME_SAMPLES
    taper_samples: int = 96
    guard_frames: int = 5
    """Frames just before the onset that are not noise: the band filters smear P into them."""
    fewest_noise_frames: int = 6
    shortest_s: float = 20.0
    """The least that a record must hold after the onset."""
    spikes_only: bool = True
    """Whether to leave in the record any glitch of over three samples, and any jump in level."""
    least_power: float = 0.0
    """Power below this share of the strongest band's is rounding noise, and is drowned in a constant."""
    needs_whole_window: ClassVar[bool] = False
    components: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_window(self.rate_hz, self.delay_s)
        lengths = self.window_samples, self.lead_samples, self.frame_samples
        if lengths != (WINDOW_SAMPLES, LEAD_SAMPLES, FRAME_SAMPLES):
            raise ValueError(f"this release cannot cut a window, lead and frame of {lengths} samples")

    @property
    def window_s(self) -> float:
        return WINDOW_SAMPLES / self.rate_hz

    @property
    def window_start(self) -> int:
        """Index of the window's first sample in ``cut_samples``. The onset is at ``LEAD_SAMPLES``."""
        return LEAD_SAMPLES + round(self.delay_s * self.rate_hz)

    @property
    def cut_samples(self) -> int:
        return self.window_start + WINDOW_SAMPLES

    @property
    def needed_hz(self) -> float:
        """The top of the main bands."""
        return self.bands_hz[: MAIN_BANDS + 2][-1]

    @cached_property
    def lowest_rate_hz(self) -> float:
        return round(self.needed_hz / USABLE_SHARE_OF_RATE, 3)


def check_window(rate_hz: float, delay_s: float) -> None:
    if not RATE_LIMITS_HZ[0] <= rate_hz <= RATE_LIMITS_HZ[1]:
        raise UsageError(
            f"the rate must be {RATE_LIMITS_HZ[0]:g} to {RATE_LIMITS_HZ[1]:g} Hz, not {rate_hz:g}"
        )
    if not 0 <= delay_s * rate_hz <= MAX_DELAY_SAMPLES:
        raise UsageError(f"the delay must be 0 to {MAX_DELAY_SAMPLES / rate_hz:g} s, not {delay_s:g}")
