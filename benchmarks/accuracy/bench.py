"""What the sections share: the data, the baselines, and how figures are shown."""

from dataclasses import replace
from functools import cached_property

import numpy as np

import seisdisc
from scripts.default_model import build_default, fine_tuning_material
from scripts.real_sets import load_set, on_rows, read_manifest
from scripts.teachers import Teachers
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION
from seisdisc.models.storage import load_model, save_model
from seisdisc.reports.score_tables import Table

LABELS = (EARTHQUAKE, EXPLOSION)
BASELINES = ("paper", "logistic", "ps-ratio", "snr")
ALL_METHODS = ",".join(("target-shifted", *BASELINES))
RESAMPLES = 2000
LEFT_OUT = (("cascadia",), ("france", "distant"), ("carolinas", "network"), ("norcal", "onsets"))
"""The default model is fine-tuned again without each group, and without a quarter of the landslides."""


class Bench:
    """``folder`` keeps the models that are trained with a group left out."""

    def __init__(self, data, peers, folder):
        self.data, self.folder = data, folder
        self.model = load_model()
        self.teachers = Teachers(peers)
        self._sets = {}

    def __getitem__(self, name):
        if name not in self._sets:
            self._sets[name] = load_set(self.data, name)
        return self._sets[name]

    @cached_property
    def material(self):
        return fine_tuning_material(self.data, self.teachers, load_model("simulated"))

    def landslides_left_out(self, group):
        events = sorted({row["event"] for row in read_manifest(self.data, "landslides")})
        return events[LEFT_OUT.index(group) :: len(LEFT_OUT)]

    def model_without(self, name):
        """The shipped model for a set that it never learned from, and else one that is trained without it."""
        group = next((group for group in LEFT_OUT if name in group), None)
        if group is None:
            return self.model
        path = self.folder / f"without_{'_'.join(group)}.{self.model.name.partition('@')[2]}.safetensors"
        if not path.exists():
            used = [self._used(part, group) for part in self.material.parts]
            model = build_default(self.material, load_model("simulated"), used)
            save_model(replace(model, regional=self.model.regional), path)
        return load_model(path)

    def _used(self, part, group):
        events = part.dataset.events
        unseen = np.isin(events, self.landslides_left_out(group)) | (part.source in group)
        is_california = np.char.startswith(events, "california") | part.source.startswith("ridgecrest")
        return ~(unseen | (is_california & ("norcal" in group)))

    def classify_without(self, name, columns=()):
        """Classify a left-out set, less some columns of its manifest."""
        return on_rows(
            seisdisc.classify, read_manifest(self.data, name), columns, model=self.model_without(name)
        )


def figures(scores, level):
    measures = getattr(scores, level)
    return [measures.text("balanced_accuracy_with_skips"), measures.text("auc")]


def scores_table(title, methods, level):
    rows = [
        [
            name,
            *figures(scores, level),
            f"{scores.calibration_error(getattr(scores, f'by_{level[:-1]}')):.2f}",
        ]
        for name, scores in methods.items()
        if name != "majority"
    ]
    return Table([f"{title}, {level}", "balanced accuracy", "AUC", "calibration error"], rows)


def share(hits, events=None):
    """The share of hits, and its interval. ``events`` names each one's event, where several have the same."""
    hits = np.asarray(hits, float)
    _, event_of = np.unique(np.arange(len(hits)) if events is None else events, return_inverse=True)
    sums, sizes = np.bincount(event_of, hits), np.bincount(event_of)
    if not hits.any():
        return f"0% of {len(hits)} (0-{1 - 0.025 ** (1 / len(sums)):.0%})"
    drawn = np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))
    low, high = np.percentile(100 * sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1), [2.5, 97.5])
    return f"{hits.mean():.0%} of {len(hits)} ({low:.0f}-{high:.0f}%)"
