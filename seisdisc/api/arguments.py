"""Arguments that several functions of the API share."""

import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from seisdisc.io.outputs import StrPath
from seisdisc.models.model import Model
from seisdisc.models.storage import load_model, model_path
from seisdisc.pipeline.options import Options

if TYPE_CHECKING:
    from seisdisc.history.past import History, Past


def as_model(given: Model | StrPath) -> Model:
    return given if isinstance(given, Model) else load_model(given)


def as_history(given: "Past | None", settings: Options) -> "History | None":
    if given is None:
        return None
    from seisdisc.history.past import read_history

    return read_history(given, jobs=settings.workers)


def files_read(
    settings: Options, model: Model | StrPath | None, past: "History | None" = None
) -> list[StrPath]:
    """Return the files that are read beside the inputs, which no output may overwrite either."""
    model_files = [] if model is None or isinstance(model, Model) else [model_path(model)]
    return [*model_files, *settings.files, *(past.files if past else ())]


def print_address(address: str) -> None:
    """Tell the user where a page is served."""
    print(f"Open this address in a browser. Ctrl-C here ends the session.\n\n  {address}\n", flush=True)
    if "SSH_CONNECTION" in os.environ:
        port = urlsplit(address).port
        print(f"On your own computer, first run: ssh -N -L {port}:127.0.0.1:{port} THIS_HOST\n", flush=True)
