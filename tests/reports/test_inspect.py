"""What ``inspect`` shows of a record and of a catalogue."""

import json

from click.testing import CliRunner
from lxml import etree, html
from matplotlib import rc_context

import seisdisc
from seisdisc.cli import main


def test_the_text_and_the_plot_show_the_discriminants_and_all_components(samples, tmp_path):
    path = min(samples.glob("*/*.mseed"))
    (row,) = seisdisc.classify(path).records
    with rc_context({"svg.fonttype": "none"}):
        result = CliRunner().invoke(main, ["inspect", str(path), "-o", str(tmp_path / "plot.svg")])
    (line,) = [line.strip() for line in result.output.splitlines() if "ps_ratio" in line]
    assert line.split()[1] == f"{row.ps_ratio:.2f}" and "usual for earthquakes" in line
    texts = {
        text.strip() for text in etree.parse(tmp_path / "plot.svg").xpath("//*[local-name()='text']/text()")
    }
    assert {line, "P", "S", *(row.channel[-3:-1] + letter for letter in "ZNE")} <= texts


def test_a_catalogue_is_audited(tmp_path):
    weekdays = [day for day in range(1, 31) if day % 7 not in (2, 3)]  # 1 March 2024 was a Friday.
    rows = [f"2024-03-{day:02}T11:00:00Z,50,0,1,ev{day},earthquake,reviewed" for day in weekdays]
    (path := tmp_path / "past.csv").write_text(
        "\n".join(["time,latitude,longitude,depth,id,type,status", *rows])
    )
    result = CliRunner().invoke(main, ["inspect", str(path)])
    assert result.exit_code == 0 and "keep working hours: 1" in result.output


def test_a_mistyped_file_leaves_an_earlier_plot(tmp_path):
    (plot := tmp_path / "plot.png").write_text("earlier")
    result = CliRunner().invoke(main, ["inspect", str(tmp_path / "mistyped.sac"), "-o", str(plot)])
    assert (result.exit_code, plot.read_text()) == (1, "earlier")


def test_an_event_shows_each_stations_vote_and_the_pages_sentences(samples, tmp_path):
    folder = min(path for path in samples.iterdir() if path.is_dir())
    said = CliRunner().invoke(main, ["inspect", str(folder), "--history", str(samples)]).output
    result = seisdisc.classify(folder, history=samples, report=tmp_path / "page.html")
    votes = [line.split() for line in said.partition("p_explosion  vote")[2].splitlines()]
    assert {(row.channel, row.predicted) for row in result.records} <= {
        (line[0], line[-1]) for line in votes if line
    }
    (drawing,) = html.parse(tmp_path / "page.html").xpath("//script[@id]/text()")
    sentences = json.loads(drawing)["why"]
    assert len(sentences) == 3 and " ".join(said.split()).endswith(" ".join(sentences))
