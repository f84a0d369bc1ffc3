"""Time whole processes beside what a seismologist would otherwise run, and print ratios and peak memory.

    python benchmarks/speed.py --data FOLDER [--quakexnet FILE] [--release FOLDER] [PART ...]

The parts are ``table``, ``quakexnet``, ``long``, ``sds``, ``train`` and ``archive``.
All but the last run by default.
Every run is a new process with no earlier output to reuse.
"""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import click

HERE = Path(__file__).resolve().parent
SEISDISC = shutil.which("seisdisc", path=Path(sys.executable).parent)
REPEATS, REPEAT_WITHIN_S = 3, 10


def python(call):
    return [sys.executable, "-c", f"import sys, seisdisc; seisdisc.{call}"]


JOBS = {
    "features, paper": [SEISDISC, "features", "--recipe", "paper", "-o", "f.npz"],
    "features": [SEISDISC, "features", "-o", "f.npz"],
    "classify": [SEISDISC, "classify", "-o", "events.csv"],
    "classify --report": [SEISDISC, "classify", "-o", "events.csv", "--report", "review.html"],
    "pick --auto": [SEISDISC, "pick", "--auto", "--onset", "auto", "-o", "picks.csv"],
    "Python features, paper": python("features(sys.argv[1], recipe='paper')"),
    "Python classify": python("classify(sys.argv[1])"),
}


class Cost(NamedTuple):
    """The wall time, the processor time of all the processes, and the peak memory of the largest."""

    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"

    def against(self, other):
        return f"{other.seconds / self.seconds:.1f}x, {self.megabytes:.0f} MB"


def cost_of(*command, env=None):
    """Return the best of a few runs. No further run starts once ``REPEAT_WITHIN_S`` have been spent."""
    costs = []
    while len(costs) < REPEATS and sum(cost.seconds for cost in costs) < REPEAT_WITHIN_S:
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as errors:
            began = time.perf_counter()
            child = subprocess.Popen(command, cwd=scratch, env=env, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - began
            costs.append(Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
            if status:
                errors.seek(0)
                raise click.ClickException(f"{command} failed:\n{errors.read()}")
    return min(costs)


def line(*cells):
    click.echo(f"| {' | '.join(map(str, cells))} |")


def heading(*cells):
    click.echo()
    line(*cells)
    line(*["---"] * len(cells))


@dataclass
class Benchmark:
    """Each method but the first prints one table."""

    data: Path
    scratch: Path
    weights: Path | None
    release: Path | None
    archive_files: tuple[int, ...]

    def written(self, kind, count):
        """Another process writes the input, since a child's peak memory starts at its parent's."""
        folder = self.scratch / f"{kind}-{count}"
        arguments = map(str, (HERE / "speed_inputs.py", self.data, folder, kind, count))
        subprocess.run([sys.executable, *arguments], check=True)
        return folder

    def table(self):
        inputs = {
            "1 SAC file": self.written("socal", 1),
            "1 miniSEED file": self.written("cascadia", 1),
            "78 three-component files": self.data / "france",
            "3,000 SAC files": self.written("socal", 3000),
            "cascadia, 3,461 files": self.data / "cascadia",
            "4 day-long files": self.written("days", 4),
        }
        heading("input", "ObsPy script", *JOBS)
        for title, folder in inputs.items():
            script = cost_of(sys.executable, HERE / "obspy_script.py", folder, "out.npy")
            line(title, script, *(cost_of(*job, folder).against(script) for job in JOBS.values()))

    def quakexnet(self):
        if not self.weights:
            return
        jobs = "classify", "Python classify"
        heading("three-component files", "QuakeXNet script", *jobs)
        for name, onsets, count in (
            ("socal3", "given", 1),
            ("socal3", "given", 3000),
            ("france", "unknown", 3000),
        ):
            folder = self.written(name, count)
            script = cost_of(sys.executable, HERE / "quakexnet_script.py", self.weights, folder, "out.csv")
            ratios = (cost_of(*JOBS[job], folder).against(script) for job in jobs)
            line(f"{count:,}, onsets {onsets}", script, *ratios)

    def long(self):
        jobs, folder = ("features, paper", "classify", "Python classify"), self.written("known_onsets", 100)
        heading("input", *jobs)
        line("100 known onsets in a day at 500 Hz", *(cost_of(*JOBS[job], folder) for job in jobs))

    def sds(self):
        folder = self.written("sds_month", 200)
        archive, catalog, inventory = (folder / name for name in ("sds", "events.csv", "stations.csv"))
        script = cost_of(sys.executable, HERE / "sds_script.py", archive, catalog, inventory)
        given = archive, "--catalog", catalog, "--inventory", inventory
        in_python = python("classify(sys.argv[1], catalog=sys.argv[3], inventory=sys.argv[5])")
        jobs = JOBS["features, paper"], JOBS["classify"], in_python
        heading("input", "ObsPy's SDS client", "features, paper", "classify", "Python classify")
        line(
            "200 events in a month of 5 stations",
            script,
            *(cost_of(*job, *given).against(script) for job in jobs),
        )
        shutil.rmtree(folder)

    def train(self):
        if not self.release:
            return
        heading("train", "the other release", "this one")
        for name in ("socal", "cascadia"):
            command = SEISDISC, "train", self.data / name, "-o", "m.safetensors"
            other = cost_of(*command, env=os.environ | {"PYTHONPATH": str(self.release)})
            line(name, other, cost_of(*command).against(other))

    def archive(self):
        kinds = {
            "cascadia": "links, manifest",
            "single_links": "the same, one file an event",
            "dated_copies": "copies",
        }
        heading("input", "files", "classify", "processor ms a file")
        for kind, title in kinds.items():
            for count in self.archive_files:
                cost = cost_of(*JOBS["classify"], folder := self.written(kind, count))
                line(title, f"{count:,}", cost, f"{1000 * cost.cpu_seconds / count:.2f}")
                shutil.rmtree(folder)


PARTS = ("table", "quakexnet", "long", "sds", "train", "archive")
EXISTING = click.Path(exists=True, resolve_path=True, path_type=Path)


@click.command()
@click.option("--data", envvar="SEISDISC_DATA", required=True, type=EXISTING, help="The real sets.")
@click.option("--quakexnet", type=EXISTING, help="QuakeXNet's weights, as ONNX.")
@click.option("--release", type=EXISTING, help="A checkout of another release, to time `train` against.")
@click.option("--archive-files", multiple=True, default=(35_000, 350_000), help="The sizes of the archives.")
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(data, quakexnet, release, archive_files, parts):
    """Print how many times as fast as its reference each job is, and its peak memory."""
    # Installing a package compiles its bytecode, and a checkout may have none.
    for package in (Path(find_spec("seisdisc").origin).parent, *([release / "seisdisc"] if release else [])):
        compileall.compile_dir(package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(data, Path(scratch), quakexnet, release, archive_files)
        for part in parts or PARTS[:-1]:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
