"""Draw the manual's picture of a picking session: ``python -m scripts.picking_picture``."""

import tempfile
from pathlib import Path

from PIL import Image

import seisdisc
from seisdisc.io.inputs import find_inputs
from seisdisc.pipeline.options import Options
from seisdisc.screens.screen import Screen
from seisdisc.screens.session import Session
from seisdisc.screens.web import RemoteCanvas

ROOT = Path(__file__).parent.parent
KEYS = "enter enter r enter enter enter"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        inputs, model = find_inputs([ROOT / "sample_waveforms"]), seisdisc.load_model("default")
        session = Session(inputs, Path(folder, "picks.csv"), model, Options(onset="auto", jobs=1))
        session.start()
        canvas = RemoteCanvas(on_change=lambda: None)
        screen = Screen(session, canvas.figure, on_quit=lambda: None)
        for key in KEYS.split():
            screen.press(key)
        canvas.picture()
        session.close()
    image = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    image.convert("RGB").quantize(128).save(ROOT / "docs/images/picking.png", optimize=True)
