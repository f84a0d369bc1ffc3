"""A record's amplitude second by second, which is cheap enough for a whole day."""

import math
from typing import NamedTuple

import numpy as np

from seisdisc.core.record import Record

BLOCK = 25  # readings in a block, which lasts about a second
CHUNK = 1024 * BLOCK  # readings filtered at a time, which bounds the memory
NOISE_BLOCKS = 6
_SECOND_DIFFERENCE = np.array([1.0, -2.0, 1.0])
_BLOCK_SUM = np.ones(BLOCK)
_NOISE_MEAN = np.full(NOISE_BLOCKS, 1 / NOISE_BLOCKS)


class Envelope(NamedTuple):
    """The ``amplitudes`` of one unbroken segment, in blocks of ``block_s`` from ``start_s``."""

    start_s: float
    block_s: float
    amplitudes: np.ndarray

    def between(self, first_s: float, last_s: float) -> np.ndarray:
        """Return the amplitudes of the blocks whose middles lie between two times."""
        first, stop = (first_s - self.start_s) / self.block_s, (last_s - self.start_s) / self.block_s
        return self.amplitudes[max(round(first), 0) : max(round(stop), 0)]

    def triggers(self, ratio: float) -> list[tuple[float, float, float]]:
        """Return the amplitude after and before each rise by ``ratio`` (an STA/LTA trigger), and its time.

        A rise must last two blocks, which a spike or a step does not.
        """
        if len(self.amplitudes) < 4:
            return []
        # The block in which a rise starts is on neither side. The first stands for what went before.
        amplitudes = self.amplitudes
        padded = np.empty(len(amplitudes) + NOISE_BLOCKS - 3)
        padded[:NOISE_BLOCKS], padded[NOISE_BLOCKS:] = amplitudes[0], amplitudes[:-3]
        before, lasting = np.correlate(padded, _NOISE_MEAN), np.minimum(amplitudes[1:-1], amplitudes[2:])
        blocks = (lasting > ratio * before).nonzero()[0].tolist()
        return [
            (
                max(lasting[block : block + 3].tolist()),
                before.item(block),
                self.start_s + (block + 1) * self.block_s,
            )
            for block, previous in zip(blocks, [-3, *blocks], strict=False)
            if block - previous > 2
        ]


def envelopes(record: Record, first_s: float = 0.0, last_s: float = math.inf) -> list[Envelope]:
    """Return the envelope of each segment, as far as it lies between two times.

    Second differences of every few samples pass about 5 Hz and up, and cost the same at any rate.
    """
    rate_hz, found = record.rate_hz, []
    stride = max(round(rate_hz / BLOCK), 1)
    low, high = int(first_s * rate_hz), int(min(last_s * rate_hz, record.length))
    for segment in record.segments:
        skipped = max(low - segment.first, 0)
        readings = segment.samples[skipped : max(high - segment.first, 0) : stride]
        amplitudes = np.empty(max(len(readings) - 2, 0) // BLOCK)
        for first in range(0, len(amplitudes) * BLOCK, CHUNK):
            out = amplitudes[first // BLOCK : (first + CHUNK) // BLOCK]
            steps = np.correlate(readings[first : first + len(out) * BLOCK + 2], _SECOND_DIFFERENCE)
            np.matmul(np.abs(steps, out=steps).reshape(-1, BLOCK), _BLOCK_SUM, out=out)
        found.append(Envelope((segment.first + skipped) / rate_hz, BLOCK * stride / rate_hz, amplitudes))
    return found
