"""Tell earthquakes from explosions in SAC and miniSEED records.

>>> import seisdisc
>>> model = seisdisc.load_model("default")
>>> model.method, model.recipe.rate_hz
('target-shifted', 100.0)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seisdisc.core.errors import SeisdiscError
from seisdisc.core.release import VERSION

if TYPE_CHECKING:
    from seisdisc.api.classify import classify
    from seisdisc.api.collect import collect
    from seisdisc.api.evaluate import evaluate
    from seisdisc.api.features import features
    from seisdisc.api.inspect import inspect
    from seisdisc.api.pick import pick
    from seisdisc.api.review import review
    from seisdisc.api.train import train
    from seisdisc.io.in_memory import EventStream
    from seisdisc.models.storage import load_model
    from seisdisc.simulation.dataset import simulate

__version__ = VERSION
__all__ = [
    "EventStream",
    "SeisdiscError",
    "classify",
    "collect",
    "evaluate",
    "features",
    "inspect",
    "load_model",
    "pick",
    "review",
    "simulate",
    "train",
]

_OUTSIDE_API = {
    "EventStream": "io.in_memory",
    "load_model": "models.storage",
    "simulate": "simulation.dataset",
}


def __getattr__(name: str) -> Any:
    """Import each function on first use, so that a command pays only for what it runs."""
    if name not in __all__:
        raise AttributeError(f"module 'seisdisc' has no attribute {name!r}")
    return getattr(import_module(f"seisdisc.{_OUTSIDE_API.get(name, f'api.{name}')}"), name)


def __dir__() -> list[str]:
    return __all__
