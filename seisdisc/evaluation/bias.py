"""Reasons why the scores on a data set may be better than the truth."""

import numpy as np

from seisdisc.core.channels import station_of
from seisdisc.core.record import SECONDS_PER_DAY
from seisdisc.evaluation.measures import measure
from seisdisc.methods.dataset import Dataset
from seisdisc.models.autoencoder import EXPLOSION_CLASS, OTHER_CLASS

TELLING_AUC = 0.75
SECONDS_PER_YEAR = 365.2425 * SECONDS_PER_DAY


def bias_warnings(dataset: Dataset) -> list[str]:
    """Say what predicts the label without a waveform, and which events may not be independent."""
    headers = [outcome.header for outcome in dataset.outcomes]
    properties = {
        "station": [station_of(row.channel) for row in dataset.rows],
        "year": [str(row.onset_time and row.onset_time // SECONDS_PER_YEAR) for row in dataset.rows],
        "sampling rate": [f"{header.rate_hz:.3g}" if header else "" for header in headers],
    }
    warnings = [
        f"The {name} alone predicts the label (AUC {auc:.2f}). A model may learn that instead of the "
        f"source; add events so that both classes share each {name}."
        for name, values in properties.items()
        if (auc := _auc_alone(dataset, np.array(values, str))) >= TELLING_AUC
    ]
    if dataset.undated:
        warnings.append(
            f"Independence is not established: {dataset.undated} events have no date, and differ only "
            "by their file names. If some are one event, the scores are too good; give an `event` column."
        )
    return warnings


def _auc_alone(dataset: Dataset, values: np.ndarray) -> float:
    """Return the AUC of predicting each label from others with the same value, or 0.5 if it may be luck."""
    two = dataset.classes != OTHER_CLASS
    is_explosion = dataset.classes[two] == EXPLOSION_CLASS
    if is_explosion.all() or not is_explosion.any():
        return 0.5
    value_of = np.unique(values[two], return_inverse=True)[1]
    pair_of = np.unique(np.c_[value_of, dataset.blocks[two]], axis=0, return_inverse=True)[1].ravel()
    shares = []
    for in_class in (is_explosion, ~is_explosion):
        in_others = np.bincount(value_of, in_class)[value_of] - np.bincount(pair_of, in_class)[pair_of]
        shares.append(in_others / in_class.sum() + 1 / len(in_class))
    events, first, event_of = np.unique(dataset.events[two], return_index=True, return_inverse=True)
    p_explosion = np.bincount(event_of, shares[0] / sum(shares)) / np.bincount(event_of)
    measures = measure(is_explosion[first], p_explosion, events)
    return measures["auc"] if measures.intervals["auc"][0] > 0.5 else 0.5
