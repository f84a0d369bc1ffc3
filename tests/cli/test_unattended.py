"""What a job needs that runs every day with nobody watching."""

import os
import subprocess
import sys

import numpy as np
import obspy
import pytest

from seisdisc.core.errors import InputError
from seisdisc.io.sites import read_sites
from tests.catalogs.documents import quakeml
from tests.cli.test_commands import call, rows_of
from tests.io.writing import trace, write


@pytest.fixture
def table(samples, tmp_path):
    path = tmp_path / "one.csv"
    path.write_text(f"path,event,latitude,longitude\n{min(samples.glob('*/*.mseed'))},ev,46,179.99\n")
    return path


def test_the_nearest_site_is_named_and_changes_no_probability(table, tmp_path):
    (sites := tmp_path / "sites.csv").write_text("Name;Lat;Lon\nFar;46;179,5\n=Near;46;-179,99\n")
    (plain,), (named,) = (rows_of(call("classify", table, *more).stdout) for more in ((), ("--sites", sites)))
    # 0.02 degrees of longitude at 46 degrees north, across the date line.
    assert named == plain | {"site": "'=Near", "site_km": "1.5"}


def test_a_site_with_no_place_is_refused_with_its_row(tmp_path):
    (sites := tmp_path / "sites.csv").write_text("name,latitude,longitude\nPit,46,7\nMine,5123000,7\n")
    with pytest.raises(InputError, match=r"row 3: .* degrees"):
        read_sites(sites)


def test_a_config_file_gives_defaults_that_the_command_line_overrides(table, tmp_path):
    (tmp_path / "sites.csv").write_text("name,latitude,longitude\nPit,46,179\n")
    (config := tmp_path / "network.toml").write_text(
        'model = "default"\nprior = 0.9\n[classify]\nprior = 0.01\nsites = "sites.csv"\nalways_label = true\n'
    )
    typed = ("classify", table, "--sites", tmp_path / "sites.csv", "--always-label", "--prior")
    configured = call("--config", config, "classify", table).stdout
    assert configured == call(*typed, 0.01).stdout != call(*typed, 0.5).stdout
    assert call("--config", config, "classify", table, "--prior", 0.5).stdout == call(*typed, 0.5).stdout


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("priors = 0.1", "no command has an option --priors"),
        ("[collect]\nprior = 0.1", "collect has no option --prior"),
        ("prior = [0.1, 0.2]", "takes one value"),
        ("prior: 0.1", "cannot be read as TOML"),
    ],
)
def test_a_wrong_config_file_is_refused_with_the_cause(tmp_path, text, words):
    (config := tmp_path / "network.toml").write_text(text)
    result = call("--config", config, "classify", tmp_path)
    assert result.exit_code == 2 and words in result.stderr


def test_a_letter_that_the_pipes_encoding_lacks_is_escaped(table, tmp_path):
    (notes := tmp_path / "notes.csv").write_text("event,note\nev,Kamieniołom\n", encoding="utf-8")
    command = [sys.executable, "-m", "seisdisc", "classify", table, notes]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert done.returncode == 0 and rb"Kamienio\u0142om" in done.stdout


@pytest.mark.parametrize("text", ["time,latitude,longitude\n", quakeml(), ""])
def test_a_day_with_no_events_is_a_success_with_an_empty_table(tmp_path, text):
    sds, day, events = tmp_path / "sds", tmp_path / "day", tmp_path / "events.csv"
    hour = trace(np.arange(100_000, dtype=np.int32) % 7, "HHZ", "AAA", obspy.UTCDateTime(2024, 1, 1))
    write(sds / "2024/XX/AAA/HHZ.D/XX.AAA..HHZ.D.2024.001", hour)
    (catalog := tmp_path / "today.txt").write_text(text)
    assert call("collect", catalog, "--sds", sds, "-o", day).exit_code == 0
    for inputs in (
        (sds, "--catalog", catalog, "--quakeml", tmp_path / "out.xml"),
        (day, "--report", tmp_path / "day.html"),
    ):
        events.write_text("yesterday")
        assert call("classify", *inputs, "-o", events).exit_code == 0
        assert events.read_text().startswith("event,predicted,") and not rows_of(events.read_text())
    assert not obspy.read_events(str(tmp_path / "out.xml"))
    catalog.write_text("time,latitude,longitude\n2024-01-05T00:00:01Z,46,7")
    assert call("classify", sds, "--catalog", catalog, "--end", "2024-01-02").exit_code == 0
    assert call("classify", sds, "--catalog", catalog).exit_code == 1
