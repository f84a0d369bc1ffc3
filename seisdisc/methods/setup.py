"""A method, and the options that a user chose for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from seisdisc.core.labels import EXPLOSION
from seisdisc.methods.dataset import Dataset
from seisdisc.methods.estimator import Estimator

DEFAULT, MAJORITY, VOTE = "target-shifted", "majority", "vote"


@dataclass(frozen=True)
class Method:
    """``grid`` lists values for the estimator's parameters, among which the training folds choose.

    ``balancing`` applies unless another is named. ``saves`` is true of what ``train`` can write to a file.
    """

    summary: str
    estimator: Estimator | None = None
    recipe: str = "paper"
    inputs: Callable[[Dataset], np.ndarray] = attrgetter("features")
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    balancing: str = ""
    saves: bool = True

    @property
    def many_classes(self) -> bool:
        return self.estimator is None or get_tags(self.estimator).classifier_tags.multi_class


@dataclass(frozen=True)
class Setup:
    """``name`` is the whole text and ``base`` the method's own name. ``grid`` is for the estimator.

    ``raw`` keeps the method's own threshold, with no calibration. ``bands`` pools the paper's spectrum.
    """

    name: str
    base: str
    method: Method = field(repr=False, compare=False)
    recipe: str
    concept: str = EXPLOSION
    balancing: str = ""
    raw: bool = False
    bands: int | None = None
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    @property
    def learns(self) -> bool:
        return self.base not in (MAJORITY, VOTE)

    def takes(self, parameter: str) -> bool:
        return self.method.estimator is not None and parameter in self.method.estimator.get_params()

    def choosing(self, **choices: Sequence[Any]) -> "Setup":
        return replace(self, grid={**self.grid, **choices})
