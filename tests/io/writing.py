"""Small waveform files for the tests, written by ObsPy and pymseed."""

import struct

import numpy as np
import pymseed
from obspy import Stream, Trace, UTCDateTime
from obspy.io.sac import SACTrace

from seisdisc.association.stations import load_stations
from seisdisc.core.errors import Unusable
from seisdisc.io.inputs import find_inputs
from seisdisc.io.read import NO_WAVEFORM, named_like_waveform
from seisdisc.io.rows import record_row
from seisdisc.pipeline.onsets import Measurement

START = UTCDateTime("2021-03-04T05:06:07.25")
START_POSIX = 1_614_834_367.25
REFERENCE = {"nzyear": 2021, "nzjday": 63, "nzhour": 5, "nzmin": 6, "nzsec": 7, "nzmsec": 250}


def counts(length=3000, seed=0):
    return np.random.default_rng(seed).normal(0, 200, length).round().astype(np.int32)


def trace(samples=None, channel="HHZ", station="ABC", start=START, rate_hz=100.0, location=""):
    codes = {"network": "XX", "station": station, "location": location, "channel": channel}
    return Trace(
        counts() if samples is None else samples, codes | {"starttime": start, "sampling_rate": rate_hz}
    )


def write(path, *traces, format="MSEED", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if format == "MSEED":
        with path.open("wb") as file:
            for one in traces:
                one.write(file, format, **{"reclen": 512} | options)
    else:
        Stream(list(traces)).write(str(path), format, **options)
    return path


def write_sac(path, samples=None, byteorder="little", ascii=False, **header):
    """Fields given as ``None`` are left unset."""
    sac = SACTrace(data=(counts() if samples is None else samples).astype(np.float32))
    for name, value in (
        {"delta": 0.01, "knetwk": "XX", "kstnm": "ABC", "kcmpnm": "HHZ"} | REFERENCE | header
    ).items():
        setattr(sac, name, value)
    path.parent.mkdir(parents=True, exist_ok=True)
    sac.write(str(path), ascii=ascii, byteorder=byteorder)
    return path


def as_version_7(path, **doubles):
    """Append the footer of 22 doubles that SAC 102 writes: the time fields, then six that stay unset."""
    content = bytearray(path.read_bytes())
    names = ["delta", "b", "e", "o", "a", *(f"t{n}" for n in range(10)), "f"]
    singles = struct.unpack_from("<21f", content)
    values = dict(zip(names, singles[:1] + singles[5:9] + singles[10:], strict=True)) | doubles
    struct.pack_into("<i", content, 304, 7)
    path.write_bytes(content + struct.pack("<22d", *values.values(), *[-12345.0] * 6))
    return path


def write_miniseed_3(path, samples):
    traces = pymseed.MS3TraceList()
    traces.add_data("FDSN:XX_ABC__H_H_Z", samples, "i", 100.0, starttime=START.ns)
    traces.to_file(path, format_version=3, max_record_length=1000)
    return path


def load_all(item, channel=None):
    found = find_inputs([item])
    stations = load_stations(found.rows, found.streams, channel)
    rows = [record_row(each.result()) for each in (Measurement(s, s.given) for s in stations)]
    pairs = zip(rows, stations, strict=True)
    return [(row, s.record) for row, s in pairs if found.asks_for(row) or not is_other_file(s)]


def is_other_file(station):
    unread = isinstance(station.record, Unusable) and station.record.reason.code in NO_WAVEFORM
    return unread and not named_like_waveform(station.given.path)


def load_one(item, channel=None):
    ((_, loaded),) = load_all(item, channel)
    return loaded


def samples_of(record):
    return record.between(0, record.length)
