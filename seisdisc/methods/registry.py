"""The methods and their options, as in ``mlp+smote``. A new method is an ``Estimator`` and an entry."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from seisdisc.core.errors import UsageError
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION
from seisdisc.methods.baselines import RATIO_BANDS, Discriminant, Logistic, log_ps_ratios, log_snr
from seisdisc.methods.classifiers import as_method, name_of
from seisdisc.methods.dataset import CLASS_OF, Dataset
from seisdisc.methods.ensemble import Ensemble, EnsembleLearner
from seisdisc.methods.learners import BALANCINGS, ConceptLearner, Learner, Majority
from seisdisc.methods.networks import Autoencoder, Perceptron
from seisdisc.methods.radial import RadialBasisNetwork
from seisdisc.methods.setup import DEFAULT, MAJORITY, VOTE, Method, Setup
from seisdisc.models.model import Model
from seisdisc.recipes.fft import PaperRecipe
from seisdisc.recipes.recipe import Recipe
from seisdisc.recipes.registry import make_recipe

PENALTIES = (10_000, 1000, 100, 10, 1)
_baseline = partial(Method, recipe="default", saves=False)

METHODS = {
    DEFAULT: Method(
        "The default: an ensemble of convolutional target-shifted autoencoders",
        Ensemble(),
        "default",
    ),
    "paper": Method("The paper's target-shifted autoencoder: targets x + 1 and -(x + 1)", Autoencoder()),
    "inverted": Method("Targets x and -x, with no shift", Autoencoder(shift="none")),
    "nonzero": Method("Target-shifted, but features of zero stay zero", Autoencoder(shift="nonzero")),
    "autoencoder": Method(
        "Rebuilds the concept class, and learns from no counter-example",
        Autoencoder(shift="none", counter_examples=False),
    ),
    "mlp": Method("The conventional multi-layer perceptron", Perceptron()),
    "rbf": Method("A radial basis function network", RadialBasisNetwork(), grid={"width": (0.5, 1, 2)}),
    "hybrid": Method(
        "Rebuilds the input and names the class from one hidden layer",
        Perceptron(hidden=64, reconstruction=0.1),
    ),
    "logistic": _baseline(
        "Logistic regression", Logistic(), grid={"penalty": PENALTIES}, balancing="weights"
    ),
    "ps-ratio": _baseline(
        "The high-frequency P/S amplitude ratio alone",
        Discriminant(),
        inputs=log_ps_ratios,
        grid={"column": range(len(RATIO_BANDS))},
    ),
    "snr": _baseline(
        "The signal-to-noise ratio alone", Discriminant(), inputs=log_snr, grid={"sign": (1, -1)}
    ),
    MAJORITY: _baseline("Always the commoner class", inputs=log_snr),
    VOTE: Method("The majority vote of the other methods named", saves=False),
}
LEARNERS = {DEFAULT: EnsembleLearner, "autoencoder": ConceptLearner, MAJORITY: Majority}
"""These methods prepare their examples, or calibrate, in their own way."""

LIMITS = {"hidden": (1, 1024), "epochs": (1, 10_000), "members": (1, 50), "bands": (2, 64)}
HIDDEN_UNITS = (4, 8, 16, 32, 64, 128)
OPTIONS = f"{', '.join(BALANCINGS)}, raw, lm, hidden=N|auto, epochs=N, members=N, bands=N and recipe=NAME"


def parse_setups(methods: Any, recipe: str | None = None, concept: str = EXPLOSION) -> list[Setup]:
    """Parse a method or a list of them. Each is a scikit-learn classifier, or names joined by commas."""
    by_name: dict[str, Setup] = {}
    copies: Counter[str] = Counter()
    for item in methods if isinstance(methods, list | tuple) else [methods]:
        if isinstance(item, str):
            parsed = (parse_setup(text, recipe, concept) for text in item.split(",") if text.strip())
            by_name |= {setup.name: setup for setup in parsed}
        else:
            method, base = as_method(item), name_of(item)
            copies[base] += 1
            name = base if copies[base] == 1 else f"{base} {copies[base]}"
            by_name[name] = Setup(name, base, method, recipe or method.recipe, concept)
    setups = list(by_name.values())
    if not setups:
        raise UsageError(f"name a method: {', '.join(METHODS)}")
    bases = [setup.base for setup in setups if setup.base != MAJORITY]
    if VOTE in bases and len(bases) < 3:
        raise UsageError("a vote needs two other methods or more, as in paper,mlp,logistic,vote")
    return setups


def parse_setup(text: str, recipe: str | None = None, concept: str = EXPLOSION) -> Setup:
    if not isinstance(text, str):
        raise UsageError("only evaluate takes a classifier as a method, since a model file cannot hold one")
    base, *options = words = "".join(text.lower().split()).split("+")
    if base not in METHODS:
        raise UsageError(f"there is no method {base!r}; choose among {', '.join(METHODS)}")
    if concept not in (EARTHQUAKE, EXPLOSION):
        raise UsageError(f"the concept is {EXPLOSION} or {EARTHQUAKE}, not {concept!r}")
    method = METHODS[base]
    balancing = "" if "raw" in options else method.balancing
    setup = Setup(
        "+".join(words), base, method, recipe or method.recipe, concept, balancing, grid=method.grid
    )
    if setup.takes("concept"):
        setup = setup.choosing(concept=[CLASS_OF[concept]])
    kinds = ["balancing" if option in BALANCINGS else option.partition("=")[0] for option in options]
    for option, kind in zip(options, kinds, strict=True):
        if kinds.count(kind) > 1:
            raise UsageError(f"{setup.name}: give one {kind}, and list the method again for another")
        setup = _with_option(setup, option)
    is_spectrum = isinstance(make_recipe(setup.recipe), PaperRecipe) and method.inputs is Method.inputs
    if setup.bands and not is_spectrum:
        raise UsageError(f"{setup.name}: bands pool the paper recipe's spectrum, which this does not use")
    return setup


def _with_option(setup: Setup, option: str) -> Setup:
    key, _, value = option.partition("=")
    if not setup.learns:
        raise UsageError(f"{setup.name}: {setup.base} learns nothing, so it takes no option")
    if setup.base == DEFAULT and option in ("smote", "raw"):
        raise UsageError(
            f"{setup.name}: the default method learns from waveforms and always calibrates itself, "
            f"so {option} cannot apply; it takes oversample, undersample or weights (its default)"
        )
    if option in BALANCINGS:
        return replace(setup, balancing=option)
    if option == "raw":
        return replace(setup, raw=True)
    if key == "recipe":
        return replace(setup, recipe=value)
    if option != "lm" and key not in LIMITS:
        raise UsageError(f"{setup.name}: there is no option {option!r}; the options are {OPTIONS}")
    if key == "bands" and setup.base != DEFAULT:
        return replace(setup, bands=_number(setup, key, value))
    if not setup.takes("optimiser" if option == "lm" else key):
        raise UsageError(
            f"{setup.name}: {key} does not apply to {setup.base}; it is for the paper's networks"
        )
    if option == "lm":
        return setup.choosing(optimiser=["lm"])
    return setup.choosing(**{key: HIDDEN_UNITS if option == "hidden=auto" else [_number(setup, key, value)]})


def _number(setup: Setup, key: str, value: str) -> int:
    low, high = LIMITS[key]
    if not (value.isdecimal() and len(value) < 9 and low <= int(value) <= high):
        raise UsageError(f"{setup.name}: write {key}=N with a whole number from {low} to {high}")
    return int(value)


def choose_recipe(setups: Sequence[Setup], rate_hz: float | None, delay_s: float | None) -> Recipe:
    """Return the recipe to read the records with. Windows cut for ``default`` serve the other recipes too."""
    name, *others = {setup.recipe for setup in setups if setup.learns} or {"default"}
    return make_recipe("default" if others else name, 100.0 if rate_hz is None else rate_hz, delay_s or 0.0)


def prepare(
    setups: Sequence[Setup], dataset: Dataset, seed: int = 0, start: Model | None = None
) -> list[Learner]:
    """Make the methods ready for records that they all can use. The default one adapts ``start``."""
    views = {name: dataset.for_recipe(name) for name in {setup.recipe for setup in setups}}
    return [
        LEARNERS.get(setup.base, Learner)(
            setup, views[setup.recipe], seed, start if setup.base == DEFAULT else None
        )
        for setup in setups
    ]


def checked_model(model: Model, recipe: str | None, rate_hz: float | None, delay_s: float | None) -> Model:
    """Return the model, and refuse settings that contradict those that it was trained with."""
    used = model.recipe
    settings = (
        ("recipe", recipe, used.name),
        ("rate", rate_hz, used.rate_hz),
        ("delay", delay_s, used.delay_s),
    )
    for name, asked, fixed in settings:
        if asked is not None and asked != fixed:
            raise UsageError(
                f"{model.name} works at its own {name}, {fixed}, not {asked}; leave out --{name}"
            )
    return model


def adapting(setups: Sequence[Setup], start: Model) -> list[Setup]:
    """Return the setups, with the default method on the recipe of the model that it adapts."""
    if start.method.partition("+")[0] != DEFAULT:
        raise UsageError(f"{start.name} is a {start.method} model, and only {DEFAULT} ones can be adapted")
    if DEFAULT not in (setup.base for setup in setups):
        raise UsageError(f"only the {DEFAULT} method starts from a model; leave out --from or --method")
    for setup in setups:
        if setup.base == DEFAULT and "+recipe=" in setup.name:
            checked_model(start, setup.recipe, None, None)
    return [replace(setup, recipe=start.recipe.name) if setup.base == DEFAULT else setup for setup in setups]
