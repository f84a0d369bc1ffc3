"""ObsPy streams: those that the caller holds in memory, and the other formats that ObsPy reads."""

import glob
import io
import threading
import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import obspy

from seisdisc.core.reasons import Flag
from seisdisc.core.record import Trace, channel_id, dated, snapped_rate
from seisdisc.io.sac import check_time_series, header_fields, reference_time

_ONE_READER_AT_A_TIME = threading.Lock()  # ObsPy's C readers keep global state, and crash in threads.


def read_with_obspy(path: str, file_format: str | None = None) -> list[Trace] | None:
    """Return a file's traces, or ``None`` if ObsPy does not know its format. Pickle is never tried.

    ``path`` is absolute, so ObsPy takes it for no URL.
    """
    from obspy.io.gse2.libgse2 import ChksumError

    flags: tuple[Flag, ...] = ()
    with _ONE_READER_AT_A_TIME, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        read = partial(obspy.read, _seisan_in_32_bits(path) or glob.escape(path), file_format)
        try:
            stream = read(check_compression=False)
        except ChksumError:  # Many GSE writers compute the checksum wrongly.
            stream, flags = read(check_compression=False, verify_chksum=False), (Flag.DAMAGED,)
        except TypeError as error:
            if "Unknown format" not in str(error):
                raise
            return None
    if len({(trace.id, trace.stats.starttime.ns) for trace in stream}) < len(stream):
        for number, trace in enumerate(stream, 1):  # SEG-Y and its like have numbers for their channels.
            trace.stats.channel = trace.stats.channel or str(number)
    return [replace(trace, flags=flags) for trace in stream_traces(stream)]


def _seisan_in_32_bits(path: str) -> io.BytesIO | None:
    """Return a SEISAN file with 8-byte Fortran markers as one with 4-byte ones, which ObsPy can read."""
    first_marker, short = (80).to_bytes(8, "little"), io.BytesIO()
    with open(path, "rb") as file:
        if (head := file.read(96))[:8] != first_marker or head[88:] != first_marker:
            return None
        file.seek(0)
        while marker := file.read(8)[:4]:
            short.write(marker + file.read(int.from_bytes(marker, "little")) + file.read(8)[:4])
    short.seek(0)
    return short


def stream_traces(traces: Iterable[obspy.Trace]) -> list[Trace]:
    """Return ObsPy's traces as ours. Their samples are shared, and never changed."""
    return [_trace(trace) for trace in traces]


def _trace(trace: obspy.Trace) -> Trace:
    stats, samples = trace.stats, trace.data
    if np.ma.isMaskedArray(samples):
        samples = np.ma.filled(samples.astype(np.float64), np.nan)
    start, rate_hz = stats.starttime.ns / 10**9, float(stats.sampling_rate)
    if rate_hz > 0 and "mseed" not in stats:  # miniSEED alone stores the rate itself, and exactly.
        rate_hz = snapped_rate(1 / rate_hz)
    fields: dict[str, Any] = {}
    if header := stats.get("sac"):
        check_time_series(header)
        # ObsPy puts every year of two digits in the 1900s.
        if start < 0 and (reference := reference_time(header)) and header["nzyear"] < 60:
            start += reference - (reference_time({**header, "nzyear": 1900 + header["nzyear"]}) or 0)
        fields = header_fields(header, _begin_s(header, start), rate_hz, len(samples))
    channel = channel_id(stats.network, stats.station, stats.location, stats.channel)
    return Trace(channel, start, rate_hz, samples, **fields)


def _begin_s(header: dict[str, Any], start: float) -> float:
    """Return SAC's ``b`` as it is now: trimming moves a trace's start, and leaves its header as it was."""
    if dated(start) is None:
        return start
    reference = reference_time(header)
    return float(header.get("b", 0.0)) if reference is None else start - reference
