"""Finding a command's inputs, and refusing outputs that would destroy one of them or a person's work."""

import os
from collections.abc import Iterable, Sequence

from seisdisc.core.errors import Unusable, UsageError
from seisdisc.io.entries import protect_entries
from seisdisc.io.inputs import Input, Inputs, find_inputs
from seisdisc.io.outputs import StrPath, check_outputs
from seisdisc.io.read import NO_WAVEFORM, is_sac_or_seed, named_like_waveform, read_file


def checked_inputs(
    inputs: Iterable[Input], outputs: Sequence[StrPath | None] = (), also_read: Iterable[StrPath | None] = ()
) -> Inputs:
    """Return the inputs. ``also_read`` names the other files that the command reads."""
    found = find_inputs(inputs)
    # An earlier output that merely lies in an input folder is no input.
    names = {os.path.basename(output) for output in outputs if output}
    rows = (
        r for r in found.rows if found.asks_for(r) or os.path.basename(r.path) not in names or _reads(r.path)
    )
    files = (path for row in rows for path in (row.path, *row.other_files))
    check_outputs(outputs, (path for paths in (files, found.tables, also_read) for path in paths))
    for output in outputs:
        if output and os.path.exists(output):
            if is_sac_or_seed(os.fspath(output)):
                raise UsageError(
                    f"{output} is a waveform file, and those are never overwritten; name another"
                )
            protect_entries(output, found)
    return found


def _reads(path: str) -> bool:
    try:
        read_file(path)
    except Unusable as fault:
        return fault.reason.code not in NO_WAVEFORM or named_like_waveform(path)
    return True
