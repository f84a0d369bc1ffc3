"""The page of ``evaluate --report``."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from seisdisc.core.labels import EXPLOSION
from seisdisc.core.row import Row
from seisdisc.evaluation.scores import Mistake
from seisdisc.evaluation.study import Evaluation
from seisdisc.io.outputs import StrPath
from seisdisc.methods.registry import MAJORITY
from seisdisc.reports import score_figures, score_tables
from seisdisc.reports.page import figure_uri, write_page

MISTAKES_SHOWN = 10


def write_evaluation_page(path: StrPath, evaluation: Evaluation) -> None:
    leader = next((name for name in (*evaluation.leaders, *evaluation.methods) if name != MAJORITY), MAJORITY)
    mistakes = {name: scores.mistakes() for name, scores in evaluation.methods.items() if name != MAJORITY}
    worst = mistakes.pop(leader, [])
    write_page(
        path,
        "evaluation.html",
        evaluation=evaluation,
        folder=_folder(evaluation.dataset.rows),
        leader=leader,
        tables=score_tables,
        figures=score_figures,
        uri=figure_uri,
        skips=Counter(str(row.reason.code) for row in evaluation.dataset.skipped),
        mistake_count=len(worst),
        shown=[_shown_mistake(evaluation, leader, mistake, mistakes) for mistake in worst[:MISTAKES_SHOWN]],
    )


def _folder(rows: list[Row]) -> str:
    """Return the name of the folder that holds all the records."""
    try:
        return Path(os.path.commonpath({os.path.dirname(os.path.abspath(row.path)) for row in rows})).name
    except ValueError:  # On Windows, they lie on several drives.
        return ""


def _shown_mistake(
    evaluation: Evaluation, method: str, mistake: Mistake, of_others: dict[str, list[Mistake]]
) -> dict[str, Any]:
    """Return what the page shows of a misclassified event, whose most mistaken record is drawn."""
    scores, dataset = evaluation.methods[method], evaluation.dataset
    of_event = np.flatnonzero([row.event == mistake.event for row in scores.rows])
    log_odds = scores.log_odds[:, of_event].mean(axis=0)
    row = scores.rows[of_event[np.nanargmin(log_odds if mistake.label == EXPLOSION else -log_odds)]]
    places = [(other.event, other.path, other.channel) for other in dataset.rows]
    window = dataset.windows[places.index((row.event, row.path, row.channel))]
    return {
        "mistake": mistake,
        "row": row,
        "file": Path(row.path).name,
        "records": int((~np.isnan(log_odds)).sum()),
        "waveform": figure_uri(score_figures.waveform_figure(window, dataset.recipe, mistake.label)),
        "also_wrong": [name for name, made in of_others.items() if mistake.event in (m.event for m in made)],
    }
