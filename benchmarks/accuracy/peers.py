"""The published models and the baselines on the left-out sets, and how the teachers are followed."""

from dataclasses import replace

import numpy as np
import obspy
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.bench import BASELINES
from benchmarks.accuracy.left_out import BOTH_CLASSES
from scripts.default_model import TEACHER_SHARES
from scripts.material import LARGEST_MAGNITUDE, MOST_LOG_ODDS, RECIPE, SIMULATED_KM
from scripts.real_sets import load_manifest, on_rows, read_manifest, training_noise
from scripts.teachers import NAMES, ONSET, RATE_HZ, SAMPLES
from seisdisc.core.reasons import NO_REASON, Reason
from seisdisc.evaluation.scores import score
from seisdisc.evaluation.validation import transfer
from seisdisc.methods.dataset import in_batches
from seisdisc.methods.examples import copies_of, noisy_originals, simulated_originals
from seisdisc.models.autoencoder import OTHER_CLASS
from seisdisc.processing.clip import stack_components
from seisdisc.processing.framing import LEAD_SAMPLES
from seisdisc.reports.score_tables import Table

BASELINE_SETS = ("france", "carolinas", "cascadia", "onsets", "norcal")
UNSEEN_SETS = ("socal3", "stead", "sichuan3")
SIMULATIONS = 3000
NEITHER = Reason.UNFAMILIAR.because("another of the peer's classes")


def peers(bench):
    """They get the same records and onsets, 100 s long. A record of another class does not vote."""
    rows = []
    for name in (*BOTH_CLASSES, "network", "stead", "norcal"):
        dataset, cells = bench[name], []
        batches = (np.stack([_long_window(row) for row in batch]) for batch in in_batches(dataset.rows))
        answers = [bench.teachers.logits(windows, ONSET) for windows in batches]
        for peer in NAMES:
            voted = [
                replace(
                    outcome,
                    reason=NEITHER if logits.argmax() > 1 else NO_REASON,
                    log_odds=float(logits[1] - logits[0]),
                )
                for outcome, logits in zip(
                    dataset.outcomes, np.concatenate([a[peer] for a in answers]), strict=True
                )
            ]
            scores = score([voted], dataset.skipped)
            events = scores.coverage["events"]
            ranking = f"{_brief(scores)}; " if name in BOTH_CLASSES else ""
            cells.append(f"{ranking}{events.labelled:.0%}, {events.error_among_labelled or 0:.0%}")
        rows.append([f"`{name}`", *cells])
    yield Table(["balanced accuracy / AUC; labelled, wrong among those", *NAMES.values()], rows)


def baselines(bench):
    """They read the vertical alone, so `socal3` stands for `socal` too."""
    rows = []
    for name in (name for name in BOTH_CLASSES if name != "socal"):
        source = _joined([bench[other] for other in BASELINE_SETS if other != name])
        rows.append([f"`{name}`", *(_brief(transfer(method, source, bench[name])) for method in BASELINES)])
    yield Table(["balanced accuracy / AUC", *(f"`{method}`" for method in BASELINES)], rows)


def teachers(bench):
    rows = []
    for name in UNSEEN_SETS:
        # No label is used, but only labelled records are loaded.
        dataset = on_rows(
            load_manifest, [row | {"label": "other"} for row in read_manifest(bench.data, name)]
        )
        dataset = dataset.take(np.array([len(horizontals) == 2 for horizontals in dataset.horizontals]))
        opinions = _log_odds(bench, [dataset.components(record) for record in range(len(dataset.rows))])
        opinions = (opinions - np.median(opinions, axis=0)).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
        columns = [*opinions.T, opinions @ [TEACHER_SHARES[teacher] for teacher in NAMES]]
        evidence = bench.model.assess(dataset.features)[0]
        rows.append([f"`{name}`", *(f"{np.corrcoef(evidence, column)[0, 1]:.2f}" for column in columns)])
    yield Table(["the default model's correlation with", *NAMES.values(), "the three, weighted"], rows)

    rng = np.random.default_rng(7)
    noise = training_noise(rng, bench.data)
    drawn = noisy_originals(
        rng, simulated_originals(rng, SIMULATIONS, RECIPE, noise, SIMULATED_KM), RECIPE, noise
    )
    events = [event for event in drawn if event.number < OTHER_CLASS and not event.is_overlapped]
    small = [event for event in events if event.magnitude <= LARGEST_MAGNITUDE]
    ordinary = [event for event in small if not event.is_single_shot]
    cases = {
        "small earthquakes and ripple-fired blasts": ordinary,
        "the same, the vertical alone": [event._replace(window=event.window[:1]) for event in ordinary],
        "the same, through all the sensors and faults": list(copies_of(rng, ordinary, RECIPE, noise)),
        "small earthquakes and single shots": [
            event for event in small if event.is_single_shot or not event.number
        ],
        f"magnitudes over {LARGEST_MAGNITUDE}": [
            event for event in events if event.magnitude > LARGEST_MAGNITUDE
        ],
    }
    rows = []
    for name, chosen in cases.items():
        chosen = [event for event in chosen if event.number < OTHER_CLASS]
        classes, opinions = (
            [event.number for event in chosen],
            _log_odds(bench, [event.window for event in chosen]),
        )
        rows.append([name, *(f"{roc_auc_score(classes, opinion):.2f}" for opinion in opinions.T)])
    yield Table(["AUC on simulations", *NAMES.values()], rows)


def _log_odds(bench, windows):
    stacks = (stack_components(batch, 3) for batch in in_batches(windows))
    return np.concatenate([bench.teachers.log_odds(stack, LEAD_SAMPLES) for stack in stacks])


def _brief(scores):
    return f"{scores.events['balanced_accuracy_with_skips']:.2f} / {scores.events['auc']:.2f}"


def _joined(sets):
    blocks = [f"{number} {block}" for number, dataset in enumerate(sets) for block in dataset.blocks]
    return replace(
        sets[0],
        outcomes=[outcome for dataset in sets for outcome in dataset.outcomes],
        windows=np.concatenate([dataset.windows for dataset in sets]),
        horizontals=[rows for dataset in sets for rows in dataset.horizontals],
        blocks=np.unique(blocks, return_inverse=True)[1],
        skipped=[],
    )


def _long_window(row):
    stream = obspy.read(row.path).merge(fill_value="interpolate")
    traces = [trace for trace in stream if trace.id[:-1] == row.channel[:-1]] or stream
    traces = sorted(traces, key=lambda trace: (trace.id == row.channel, trace.id), reverse=True)[:3]
    start = traces[0].stats.starttime + row.onset_s - ONSET / RATE_HZ
    window = np.full((3, SAMPLES), np.nan)
    for samples, trace in zip(window, traces, strict=False):
        trace.trim(start, start + SAMPLES / RATE_HZ).detrend()
        if trace.stats.sampling_rate != RATE_HZ:
            trace.resample(RATE_HZ, window=None)
        first = max(round((trace.stats.starttime - start) * RATE_HZ), 0)
        samples[first : first + len(trace)] = trace.data[: SAMPLES - first]
    return window
