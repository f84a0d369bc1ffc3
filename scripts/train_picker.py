"""Rebuild the picker's two networks: python -m scripts.train_picker PHASENET.onnx [DATA]"""

import argparse
import os
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn import functional

from scripts import picker_examples as examples
from scripts.picker_recordings import P, PhaseNet, read_cascadia, read_continuous, read_events
from seisdisc.picking.filterbank import (
    AFTER,
    BEFORE,
    FINE,
    FRAME_S,
    HISTORY,
    LEVEL_SCALE,
    VERTICAL_BANDS,
    as_levels,
    energy_over_noise,
    frame_length,
    station_levels,
)
from seisdisc.picking.network import FINE_STEPS, FOLD, LOG_ODDS, WEIGHTS, u_net

BATCH = 64
CROP = 256  # frames of an example that one step learns from
NEARBY = 11  # frames round an onset that count as near it
OUTPUT_WEIGHTS = torch.tensor([1, 0.5, 0.35, 0.15])  # of P and S in a frame, then of P and S nearby
VERTICAL_ALONE = 0.25  # the share of examples whose horizontals are hidden


def gather(rng, data, teacher):
    events, noises = read_cascadia(data, teacher)
    hours = [each for name in ("st_helens", "luhu") for each in read_continuous(data, name, teacher, True)]
    aftershocks = read_continuous(data, "ridgecrest_m64", teacher, False)
    return examples.make_pools(rng, events + 4 * read_events(data, teacher), aftershocks, noises, hours)


def make_sets(rng, pools, count):
    """Return the coarse network's levels, targets and labelled phases, and the fine one's examples."""
    levels = np.empty((count, examples.FRAMES, 24), np.float16)
    targets, labelled = np.zeros((count, examples.FRAMES, 2), np.float16), np.ones((count, 1, 2), np.float16)
    fine_levels, moments = [], []
    for index in range(count):
        record, onsets, labelled[index, 0, 1] = examples.draw_example(rng, pools)
        (excerpt,), (levels[index],) = station_levels([(record, HISTORY)], examples.FRAMES)
        if rng.random() < 0.3:
            levels[index] = with_quieter_noise(rng, levels[index])
        hop = frame_length(record.rate_hz)
        for phase, time_s, weight in onsets:
            onset = time_s / FRAME_S - HISTORY
            targets[index, :, phase] += weight * bump(np.arange(examples.FRAMES), onset, 1)
            for frame in (int(onset + rng.normal(0, 1)), int(onset + rng.uniform(-3, 5))):
                if phase == P and weight == 1 and BEFORE <= frame <= examples.FRAMES - AFTER:
                    samples = excerpt[(frame - BEFORE) * hop : (frame + AFTER + HISTORY) * hop]
                    energy = energy_over_noise(samples[None], BEFORE + AFTER, FINE)
                    fine_levels.append(as_levels(energy)[0].astype(np.float16))
                    moments.append((onset - frame + BEFORE) * FINE_STEPS / (BEFORE + AFTER))
    sets = (levels, targets.clip(0, 1), labelled), (np.array(fine_levels), np.array(moments, np.float32))
    return [[torch.from_numpy(column) for column in columns] for columns in sets]


def with_quieter_noise(rng, levels):
    """Return the levels as a longer window gives them, in which the noise is at times lower than here."""
    factors = np.exp(rng.exponential(0.8) * rng.uniform(0.3, 1.7, VERTICAL_BANDS + 1))
    factors[-1] = 1
    return LEVEL_SCALE * np.log1p(np.expm1(levels.astype(float) / LEVEL_SCALE) * np.tile(factors, 2))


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

    with torch.autocast("cpu", torch.bfloat16):
        return u_net(layer, levels.bfloat16()).float()


def bump(outputs, onset, width):
    """Spread an onset over the outputs next to it; output i stands for the time from i to i + 1."""
    return (1 - abs(outputs + 0.5 - onset) / width).clip(0, 1) / width


def coarse_loss(weights, levels, targets, labelled):
    # Cropping at random shows each onset at every place within a deep step.
    first = int(torch.randint(examples.FRAMES - CROP + 1, ()))
    levels, targets = levels[:, first : first + CROP], targets[:, first : first + CROP].float()
    levels[: round(VERTICAL_ALONE * len(levels)), :, levels.shape[2] // 2 :] = 0
    nearby = (NEARBY * functional.avg_pool1d(targets.mT, NEARBY, 1, NEARBY // 2)).mT.clamp(max=1)
    scores = LOG_ODDS + forward(weights, levels).reshape(len(levels), CROP, -1)
    losses = functional.binary_cross_entropy_with_logits(
        scores, torch.cat([targets, nearby], 2), reduction="none"
    )
    return (losses * labelled.repeat(1, 1, 2) * OUTPUT_WEIGHTS).sum() / len(scores)


def fine_loss(weights, levels, moments):
    return functional.cross_entropy(
        forward(weights, levels), bump(torch.arange(FINE_STEPS), moments[:, None], 2)
    )


def orthogonalised(matrix):
    """Bring all singular values near one, by the Newton-Schulz iteration of the Muon optimiser."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if tall else matrix) / (matrix.norm() + 1e-9)
    x = x.bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.T if tall else x


def fit(weights, columns, loss_of, steps):
    """Descend by Muon."""
    momenta = {name: torch.zeros_like(weight) for name, weight in weights.items()}
    losses = []
    for step in range(steps):
        batch = torch.randint(len(columns[0]), (BATCH,))
        loss = loss_of(weights, *(column[batch] for column in columns))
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
    parser.add_argument("phasenet", type=Path, help="PhaseNet's weights, which label the real records")
    parser.add_argument("data", nargs="?", type=Path, default=os.environ.get("SEISDISC_DATA"))
    arguments = parser.parse_args()
    data = arguments.data or parser.error("name the data folder, or set SEISDISC_DATA")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    coarse, fine = make_sets(rng, gather(rng, data, PhaseNet(arguments.phasenet)), 220_000)
    networks = {
        "coarse": fit(new_weights(48, 8, 16, 32, 56, 7), coarse, coarse_loss, 60_000),
        "fine": fit(new_weights(16, 5, 20, 32, 24, 3), fine, fine_loss, 22_000),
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
