from dataclasses import replace

from seisdisc.core.row import OnsetSource
from seisdisc.io.table import read_table
from seisdisc.io.table_writing import TableText

MANIFEST = """Checked by AB\r
File;Event ID;Class;Origin time;status;SNR;Mag\r
;;;UTC;;;\r
a\\x.sac;007;landslide;23.06.2015 03:00:00;reviewed;12,5;2.1 ML\r
"""


def test_an_update_keeps_all_that_the_user_wrote_however_often_it_is_made(tmp_path):
    path = tmp_path / "m.csv"
    path.write_bytes(MANIFEST.encode())
    for onset_s in (10.5, 11.25):
        table = TableText(path)
        table.write(
            [replace(table.rows[0], onset_s=onset_s, onset_source=OnsetSource.MANUAL, status="ok", snr=3.0)]
        )
    for now, before in zip(path.read_text().splitlines(), MANIFEST.splitlines(), strict=True):
        assert now.startswith(before)
    (row,) = read_table(path).rows
    assert (row.label, row.onset_s, row.extra["status"]) == ("other", 11.25, "reviewed")


def test_a_value_that_has_changed_replaces_the_users_wording(tmp_path):
    (tmp_path / "m.csv").write_bytes(MANIFEST.encode())
    table = TableText(tmp_path / "m.csv")
    table.write([replace(table.rows[0], label="explosion")])
    assert read_table(tmp_path / "m.csv").rows[0].label == "explosion"
