"""The ``seisdisc`` command. Each verb imports its machinery only when it runs, so ``--help`` is instant."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Any

import click

from seisdisc.cli import classify, collect, evaluate, features, inspect, pick, review, simulate, train
from seisdisc.cli.config import read_config
from seisdisc.core.errors import SeisdiscError, UsageError
from seisdisc.core.release import VERSION


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except UsageError as error:
            raise click.UsageError(str(error)) from error
        except SeisdiscError as error:
            raise click.ClickException(str(error)) from error
        except ModuleNotFoundError as error:
            advice = "`python3 run` installs what each command needs, and `pip install .` installs it all"
            raise click.ClickException(f"this needs the package {error.name}; {advice}") from error
        except MemoryError as error:
            raise click.ClickException("out of memory; use fewer workers (-j) or smaller inputs") from error
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
                raise
            sys.stdout = io.StringIO()  # Or Python would try again at its exit.
            raise click.ClickException(f"cannot write the output: {error.strerror}") from error


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(VERSION)
@click.option(
    "--config",
    metavar="FILE",
    expose_value=False,
    callback=read_config,
    help="Take the commands' defaults from this TOML file.",
)
def main() -> None:
    """Tell earthquakes from explosions in SAC and miniSEED records."""
    # Work is shared out by process; starting a BLAS thread on every core only delays NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Runs make many small objects that last, and searching them for cycles again and again finds none.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe's encoding may lack a letter of a note.
        sys.stdout.reconfigure(errors="backslashreplace")


for module in (classify, collect, evaluate, features, inspect, pick, review, simulate, train):
    main.add_command(module.command)
