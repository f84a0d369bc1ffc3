"""Model files: one safetensors file with JSON metadata. Nothing in one is ever executed."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from seisdisc.core.errors import ModelError
from seisdisc.core.labels import EARTHQUAKE, EXPLOSION
from seisdisc.io.outputs import StrPath, atomic
from seisdisc.models.model import READERS, Calibration, Model, Network
from seisdisc.models.scaling import Scaling
from seisdisc.recipes.registry import restore_recipe

FORMAT_VERSION = 3
METADATA_KEY = "seisdisc"
MAX_MODEL_BYTES = 500_000_000
SHIPPED = ("default", "simulated")


def save_model(model: Model, path: StrPath) -> Model:
    """Write the model and return it under the name that it will have when loaded."""
    metadata, arrays = _take_apart(model)
    metadata["checksum"] = checksum = _checksum(metadata, arrays)
    with atomic(path) as scratch:
        scratch.write_bytes(save(arrays, {METADATA_KEY: json.dumps(metadata)}))
    return replace(model, name=_name(path, checksum))


def _take_apart(model: Model) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    arrays = {f"network.{name}": array for name, array in model.network.weights.items()}
    arrays |= {f"scaling.{name}": array for name, array in asdict(model.scaling).items()}
    arrays["learned_from"] = model.learned_from
    metadata = {
        "format_version": FORMAT_VERSION,
        "method": model.method,
        "network": model.network.kind,
        "classes": [EARTHQUAKE, EXPLOSION],
        "recipe": asdict(model.recipe),
        "calibration": {name: v for name, v in asdict(model.calibration).items() if name != "cost"},
        "distance_km": model.distance_km,
        "training": dict(model.card),
    }
    if model.regional:
        metadata["regional"], regional = _take_apart(model.regional)
        arrays |= {f"regional.{name}": array for name, array in regional.items()}
    return metadata, {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def model_path(path: StrPath) -> Path:
    """The file behind a path, or behind the name of a shipped model."""
    return Path(__file__).with_name(f"{path}.safetensors") if path in SHIPPED else Path(path)


def is_model_file(path: StrPath) -> bool:
    """By its name or, since a model may be saved under any, by how a safetensors file begins."""
    if path in SHIPPED or Path(path).suffix.lower() == ".safetensors":
        return True
    with suppress(OSError):
        if Path(path).is_file():
            with open(path, "rb") as file:
                return file.read(23)[8:] == b'{"__metadata__"'
    return False


def load_model(path: StrPath = "default") -> Model:
    """Open a model file, or the model inside the package."""
    file = model_path(path)
    try:
        if not file.is_file():
            raise ModelError(f"{path}: there is no such model file")
        if os.path.getsize(file) > MAX_MODEL_BYTES:
            raise ModelError(f"{path}: a model file is at most {MAX_MODEL_BYTES // 10**6} MB")
        with safe_open(file, "np") as stored:
            metadata = _read_metadata(stored.metadata() or {}, path)
            arrays = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        checksum = metadata.pop("checksum")
        if checksum != _checksum(metadata, arrays):
            raise ModelError(
                f"{path}: the model file is damaged (its checksum fails); copy or train it again"
            )
        return _assemble(metadata, arrays, _name(file, checksum))
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(f"{path}: cannot be read: {error}") from error
    except (SafetensorError, ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        raise ModelError(f"{path}: damaged, or not a seisdisc model file ({error})") from error


def _read_metadata(header: dict[str, str], path: StrPath) -> dict[str, Any]:
    if METADATA_KEY not in header:
        raise ModelError(f"{path}: a safetensors file, but not a seisdisc model")
    metadata = json.loads(header[METADATA_KEY])
    if metadata["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f"{path}: model format {metadata['format_version']} is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade seisdisc"
        )
    if metadata["network"] not in READERS:
        raise ModelError(f"{path}: holds a {metadata['network']!r} network, unknown here; upgrade seisdisc")
    return metadata


def _assemble(metadata: dict[str, Any], arrays: dict[str, np.ndarray], name: str) -> Model:
    def part(prefix: str) -> dict[str, np.ndarray]:
        return {key.removeprefix(prefix): array for key, array in arrays.items() if key.startswith(prefix)}

    recipe = restore_recipe(metadata["recipe"])
    model = Model(
        method=metadata["method"],
        recipe=recipe,
        scaling=Scaling(**part("scaling.")),
        network=Network(metadata["network"], part("network.")),
        calibration=_calibration(metadata["calibration"]),
        distance_km=metadata["distance_km"] and tuple(metadata["distance_km"]),
        card=metadata["training"],
        name=name,
        learned_from=arrays.get("learned_from", np.empty(0, np.int64)),
        regional=_assemble(metadata["regional"], part("regional."), name) if "regional" in metadata else None,
    )
    if not np.isfinite(model.assess(np.zeros((1, recipe.size), np.float32))).all():
        raise ValueError("its weights give no number")
    return model


def _calibration(stored: dict[str, float]) -> Calibration:
    """Release 0.1.0 stored the limit on novelty under another name."""
    return Calibration(**{name.replace("strangeness", "novelty"): value for name, value in stored.items()})


def _checksum(metadata: dict[str, Any], arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(metadata, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _name(path: StrPath, checksum: str) -> str:
    return f"{Path(path).stem}@{checksum[:10]}"
