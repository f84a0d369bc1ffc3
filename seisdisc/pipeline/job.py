"""What a run is to do with each record."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from seisdisc.association.look_up import Reading
from seisdisc.core.record import Span
from seisdisc.io.inventory import Inventory
from seisdisc.models.model import Model
from seisdisc.picking.choice import OnsetRule
from seisdisc.processing.framing import LEAD_SAMPLES, WINDOW_SAMPLES
from seisdisc.recipes.discriminants import COLUMNS
from seisdisc.recipes.phases import REGIONAL_KM
from seisdisc.recipes.recipe import Recipe
from seisdisc.recipes.regional import REGIONAL_RECIPE

ALL_TIME: Span = (-math.inf, math.inf)


@dataclass(frozen=True)
class Job:
    """Without a recipe the job stops at the onsets. ``keep`` names what to return of each record.

    Only the events whose time lies ``within`` a span are wanted.
    """

    recipe: Recipe | None = None
    model: Model | None = None
    keep: Literal["features", "windows", "discriminants"] | None = None
    onset: OnsetRule = "best"
    channel: str | None = None
    inventory: Inventory = field(default_factory=Inventory)
    within: Span = ALL_TIME

    @property
    def window_s(self) -> float:
        return self.recipe.window_s if self.recipe else WINDOW_SAMPLES / 100

    @cached_property
    def reading(self) -> Reading:
        """A fixed onset or a header's may be anywhere in a long file, so with those it is read whole."""
        lead_s, delay_s = (LEAD_SAMPLES / self.recipe.rate_hz, self.recipe.delay_s) if self.recipe else (0, 0)
        return Reading(
            self.channel, self.inventory, lead_s, delay_s + self.window_s, self.onset in ("best", "auto")
        )

    @property
    def vector_size(self) -> int:
        if self.recipe is None or self.keep is None:
            return 0
        sizes = {
            "features": self.recipe.size,
            "windows": self.recipe.components * self.recipe.cut_samples,
            "discriminants": len(COLUMNS),
        }
        return sizes[self.keep]

    def recipe_at(self, distance_km: float) -> Recipe | None:
        """Return the recipe for a station at this distance, which is NaN if unknown."""
        reaches_far = self.keep == "discriminants" or (self.model and self.model.regional)
        return REGIONAL_RECIPE if reaches_far and distance_km >= REGIONAL_KM[0] else self.recipe
