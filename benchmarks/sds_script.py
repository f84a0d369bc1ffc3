"""Cut a catalogue's events with ObsPy's SDS client: ``python sds_script.py ARCHIVE EVENTS.csv STATIONS.csv``.

It reads the same 150 s of each station that seisdisc does, and neither picks, classifies nor writes them.
"""

import csv
import sys

from obspy import UTCDateTime
from obspy.clients.filesystem.sds import Client
from obspy.geodetics import gps2dist_azimuth


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    client, events, stations = Client(sys.argv[1]), rows_of(sys.argv[2]), rows_of(sys.argv[3])
    for event in events:
        for station in stations:
            places = (float(row[name]) for row in (event, station) for name in ("latitude", "longitude"))
            arrival = UTCDateTime(event["time"]) + gps2dist_azimuth(*places)[0] / 6000
            stream = client.get_waveforms(
                *station["station"].split("."), "", "HH?", arrival - 30, arrival + 120
            )
            assert len(stream) == 3
