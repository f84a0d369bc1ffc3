"""Rebuild the picker's two networks: python -m scripts.train_picker [DATA]"""

import argparse
import os
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn import functional

from scripts import picker_examples as examples
from scripts.picker_recordings import quiet_before_origin, read_cascadia, sharp_onset_s
from seisdisc.picking.automatic import FINE_STEPS
from seisdisc.picking.detection import LOG_ODDS
from seisdisc.picking.filterbank import (
    AFTER,
    BEFORE,
    COARSE,
    FINE,
    FRAME_S,
    HISTORY,
    band_levels,
    cut_excerpts,
    frame_length,
)
from seisdisc.picking.network import FOLD, STEP_MULTIPLE, WEIGHTS, u_net

BATCH = 64


def gather(rng, recordings, simulated=9000):
    """Return the pools of events and of noise."""
    events, noises = [], []
    for recording in recordings:
        if onset_s := sharp_onset_s(recording):
            events += examples.real_events(
                rng, recording, onset_s, 12 if recording.label == "explosion" else 5
            )
    for recording in quiet_before_origin(recordings):
        noises += examples.real_noises(rng, recording)
    events += [examples.simulated_event(rng) for _ in range(simulated)]
    noises += [examples.simulated_noise(rng) for _ in range(len(noises) // 5)]
    return events, noises


def make_sets(rng, events, noises, count):
    """Return each stage's inputs, and its onsets counted in its outputs (far off where there is none)."""
    coarse, fine = [], []
    for _ in range(count):
        record, onsets_s = examples.draw_example(rng, events, noises)
        hop = frame_length(record.rate_hz)
        (excerpt,) = cut_excerpts([(record, HISTORY)], examples.FRAMES, hop)
        onset, second, *_ = *(time_s / FRAME_S - HISTORY for time_s in onsets_s), -99.0, -99.0
        coarse.append(
            (band_levels([excerpt], examples.FRAMES, COARSE)[0].astype(np.float16), (onset, second))
        )
        for frame in (int(onset + rng.normal(0, 1)), int(onset + rng.uniform(-5, 8))):
            if BEFORE <= frame <= examples.FRAMES - AFTER:
                moment = (onset - frame + BEFORE) * FINE_STEPS / (BEFORE + AFTER)
                samples = excerpt[(frame - BEFORE) * hop : (frame + AFTER + HISTORY) * hop]
                fine.append((band_levels([samples], BEFORE + AFTER, FINE)[0].astype(np.float16), moment))
    return [[torch.from_numpy(np.array(column)) for column in zip(*s, strict=True)] for s in (coarse, fine)]


def new_weights(inputs, outputs, top, middle, deep, reach):
    shapes = {
        "top": (3 * inputs, top),
        "down1": (FOLD * top, middle),
        "middle": (3 * middle, middle),
        "down2": (FOLD * middle, deep),
        "deep1": (reach * deep, deep),
        "deep2": (reach * deep, deep),
        "up2": (deep, FOLD * middle),
        "merge1": (3 * middle, middle),
        "up1": (middle, FOLD * top),
        "merge2": (3 * top, top),
        "score": (top, outputs),
    }
    return {name: (torch.randn(shape) / shape[0] ** 0.5).requires_grad_() for name, shape in shapes.items()}


def forward(weights, levels):
    def layer(name, x):
        weight, (_, count, channels) = weights[name], x.shape
        width = len(weight) // channels
        if width > 1:
            padded = functional.pad(x, (0, 0, width // 2, width // 2))
            x = torch.cat([padded[:, shift : shift + count] for shift in range(width)], dim=2)
        x = x @ weight
        return x if name == "score" else x.relu()

    return u_net(layer, levels.float())


def bump(scores, onsets, width):
    """Spread each onset over the outputs next to it; output i stands for the time from i to i + 1."""
    apart = (torch.arange(scores.shape[1]) + 0.5 - onsets.float()[:, None]) / width
    return (1 - apart.abs()).clamp(min=0) / width


def coarse_loss(weights, levels, onsets):
    # Cropping at random shows each onset at every place within a deep step.
    first, frames = int(torch.randint(STEP_MULTIPLE + 1, ())), examples.FRAMES - STEP_MULTIPLE
    scores = LOG_ODDS + forward(weights, levels[:, first : first + frames])
    targets = sum(bump(scores, column - first, 1) for column in onsets.T)
    return functional.binary_cross_entropy_with_logits(scores, targets, reduction="sum") / len(scores)


def fine_loss(weights, levels, onsets):
    scores = forward(weights, levels)
    return functional.cross_entropy(scores, bump(scores, onsets, 2))


def orthogonalised(matrix):
    """Bring all singular values near one, by the Newton-Schulz iteration of the Muon optimiser."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if tall else matrix) / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.T if tall else x


def fit(weights, levels, onsets, loss_of, steps):
    """Descend by Muon. torch's own works in bfloat16, which doubles the time of a step on a CPU."""
    momenta = {name: torch.zeros_like(weight) for name, weight in weights.items()}
    losses = []
    for step in range(steps):
        batch = torch.randint(len(levels), (BATCH,))
        loss = loss_of(weights, levels[batch], onsets[batch])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
        rate = 0.005 * (1 - step / steps)
        with torch.no_grad():
            for name, weight in weights.items():
                direction = orthogonalised(weight.grad.lerp(momenta[name].lerp_(weight.grad, 0.05), 0.95))
                weight -= rate * (0.2 * max(weight.shape) ** 0.5 * direction + 0.05 * weight)
                weight.grad = None
        losses.append(loss.item())
    print(f"{loss_of.__name__}: {np.mean(losses[-500:]):.3f}")
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("SEISDISC_DATA"))
    data = parser.parse_args().data or parser.error("name the data folder, or set SEISDISC_DATA")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    coarse, fine = make_sets(rng, *gather(rng, read_cascadia(data, held_out=False)), 120_000)
    networks = {
        "coarse": fit(new_weights(24, 2, 16, 32, 40, 5), *coarse, coarse_loss, 13_000),
        "fine": fit(new_weights(16, 5, 16, 24, 16, 3), *fine, fine_loss, 5000),
    }
    save_file(
        {
            f"{stage}.{name}": weight.detach()
            for stage in networks
            for name, weight in networks[stage].items()
        },
        WEIGHTS,
    )


if __name__ == "__main__":
    main()
