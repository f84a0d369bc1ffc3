"""``seisdisc.evaluate``."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from sklearn.base import BaseEstimator

from seisdisc.api.arguments import as_history, as_model, files_read
from seisdisc.core.errors import InputError, UsageError
from seisdisc.evaluation.bias import bias_warnings
from seisdisc.evaluation.protocol import Plan, PlanOptions
from seisdisc.evaluation.study import Evaluation, add_history, evaluate_methods, evaluate_model
from seisdisc.history.past import Past
from seisdisc.io.checked_inputs import checked_inputs
from seisdisc.io.inputs import Input
from seisdisc.io.outputs import StrPath, atomic, check_suffix
from seisdisc.methods.adaptation import is_seen, seen_notes, without_regional
from seisdisc.methods.dataset import load_dataset
from seisdisc.methods.registry import DEFAULT, adapting, checked_model, choose_recipe, parse_setups
from seisdisc.models.model import Model
from seisdisc.pipeline.options import InputOptions, Options


class EvaluateOptions(PlanOptions, InputOptions, total=False):
    """The protocol's keyword arguments, and those for reading waveforms."""


def evaluate(
    *inputs: Input,
    method: str | BaseEstimator | Sequence[str | BaseEstimator] | None = None,
    model: Model | StrPath | None = None,
    from_model: Model | StrPath | None = None,
    history: Past | None = None,
    output: StrPath | None = None,
    report: StrPath | None = None,
    recipe: str | None = None,
    rate: float | None = None,
    delay: float | None = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Cross-validate methods on the labelled records in the inputs, or score a saved ``model`` on them.

    A ``method`` is a name, or any scikit-learn classifier, which gets the recipe's features scaled to 0..1.
    ``from_model`` is a model that the default method adapts in each fold. Events that either model has
    learned from are left out. ``history`` is as in ``classify``. ``output`` names a JSON file and ``report``
    an HTML page. ``Plan`` describes the protocol's options.

    >>> result = evaluate("sample_waveforms", model="default", jobs=1)
    >>> result.methods["majority"].events["balanced_accuracy"]
    0.5
    """
    reading: dict[str, Any] = dict(options)
    planned = {name: reading.pop(name) for name in PlanOptions.__annotations__ if name in reading}
    plan, settings = Plan(**planned), Options(**reading)
    training = {"method": method, "from": from_model} | planned | {"prior": None, "cost": None}
    if model is not None and (asked := [name for name, value in training.items() if value is not None]):
        needless = asked[0].replace("_", "-")
        raise UsageError(f"a saved model is scored as it is; leave out {needless}, or the model")
    check_suffix(output, ".json")
    check_suffix(report, ".html", ".htm")
    given = from_model if model is None else model
    opened = None if given is None else checked_model(as_model(given), recipe, rate, delay)
    saved, start = (None, opened) if model is None else (opened, None)
    setups = parse_setups(DEFAULT if method is None else method, recipe, plan.concept)
    setups = adapting(setups, start) if start else setups
    past = as_history(history, settings)
    found = checked_inputs(inputs, [output, report], files_read(settings, given, past))
    chosen = opened.recipe if opened else choose_recipe(setups, rate, delay)
    dataset = load_dataset(found, chosen, settings, saved)
    if not dataset.rows:
        first = dataset.skipped[0] if dataset.skipped else dataset.summary.skipped[0]
        raise InputError(f"no labelled record is usable; the first is {first.path}: {first.reason}")

    dataset, notes = without_regional(dataset, start)
    seen = 0
    if opened:
        learned = is_seen(opened, dataset)
        seen, dataset = len(set(dataset.events[learned])), dataset.without(learned)
        notes += seen_notes(opened, seen)
        if not dataset.rows:
            raise InputError(f"{opened.name} was trained on all {seen} usable events; score it on others")
    if saved:
        prior = planned.get("prior", saved.calibration.prior)
        calibration = replace(saved.calibration, prior=prior, cost=plan.cost)
        evaluation = evaluate_model(dataset, replace(saved, calibration=calibration))
    else:
        try:
            evaluation = evaluate_methods(dataset, setups, plan, settings, start)
        except InputError as error:
            raise InputError(" ".join([*notes, str(error)])) from error
    evaluation = replace(evaluation, seen=seen, notes=notes + bias_warnings(evaluation.dataset))
    if past is not None:
        evaluation = add_history(evaluation, past, found.streams)
    if evaluation.summary.may_write(output):
        with atomic(output) as scratch:
            scratch.write_text(json.dumps(evaluation.as_dict(), indent=2) + "\n", encoding="utf-8")
    if evaluation.summary.may_write(report):
        from seisdisc.reports.evaluation_page import write_evaluation_page

        write_evaluation_page(report, evaluation)
    return evaluation
