"""The recipes by name. A new recipe is a subclass of ``Recipe`` and one entry in ``RECIPES``."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from seisdisc.core.errors import UsageError
from seisdisc.recipes.components import ThreeComponentRecipe
from seisdisc.recipes.fft import PaperRecipe
from seisdisc.recipes.recipe import Recipe
from seisdisc.recipes.regional import RegionalRecipe
from seisdisc.recipes.slope import SlopeRecipe
from seisdisc.recipes.vectors import VerticalRecipe

RECIPES: tuple[type[Recipe], ...] = (
    VerticalRecipe,
    ThreeComponentRecipe,
    SlopeRecipe,
    PaperRecipe,
    RegionalRecipe,
)
"""A name means its last entry. Earlier versions stay here for the files that were made with them."""


def make_recipe(name: str = "default", rate_hz: float = 100.0, delay_s: float = 0.0) -> Recipe:
    """Return the newest recipe of this name, or the version that the name ends in, as in ``default-1``.

    >>> make_recipe("paper").columns[:2]
    ['amplitude_0hz', 'amplitude_0.0244141hz']
    """
    newest = {key: kind for kind in RECIPES for key in (kind.name, f"{kind.name}-{kind.version}")}
    if name not in newest:
        raise UsageError(f"there is no recipe {name!r}; choose default or paper")
    return newest[name].at_rate(rate_hz, delay_s)


def restore_recipe(stored: Mapping[str, Any]) -> Recipe:
    """Return the recipe that a file describes. Format 1 has no version, and some constants are unused."""
    kind = {(kind.name, kind.version): kind for kind in RECIPES}[stored["name"], stored.get("version", 1)]
    names = stored.keys() if "version" in stored else stored.keys() & {field.name for field in fields(kind)}
    values: dict[str, Any] = {
        k: tuple(stored[k]) if isinstance(stored[k], list) else stored[k] for k in names
    }
    return kind(**values)
