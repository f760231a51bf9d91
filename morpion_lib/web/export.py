"""Agents as ONNX files, and the static web pages."""

import base64
import hashlib
import json
import logging
import shutil
import subprocess
import tarfile
import tempfile
import warnings
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch

from ..alphazero.agent import Agent, find_agent
from ..alphazero.connect import NAMED
from ..util.arguments import checked
from ..util.errors import MorpionError, given_list
from ..util.files import FilePath, as_path, naming
from . import folder as export_folder
from . import solitaire

RUNTIME = "onnxruntime-web@1.31.1"
_SHA512 = "5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7VsPdSQeS7NmuZPXrQ73k82URw=="
# Some hosts serve ".mjs" as plain data, which a browser will not run.
_RUNTIME_FILES = {
    "ort.wasm.bundle.min.mjs": "ort.js",
    "ort-wasm-simd-threaded.wasm": "ort-wasm-simd-threaded.wasm",
}


@checked
def to_onnx(agent: Agent) -> bytes:
    """The network, from `planes` to `logits` and `value`, checked against torch's outputs."""
    try:
        import onnxruntime
        import onnxscript  # noqa: F401  (torch exports through it)
    except ImportError:
        raise MorpionError('exporting needs the extra: pip install ".[onnx]"') from None
    rng, moves = np.random.default_rng(0), list[int]()
    while legal := agent.game.legal_moves(moves):
        moves.append(int(rng.choice(legal)))
    positions = [moves[:turn] for turn in range(len(moves))]
    planes = torch.from_numpy(agent.game.planes(positions)).float()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            agent.network,
            (planes,),
            input_names=["planes"],
            output_names=["logits", "value"],
            dynamic_shapes=({0: "positions"},),
            dynamo=True,
            verbose=False,
        )
    assert program
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # Stack traces, with the user's paths.
    content = model.SerializeToString()
    outputs = onnxruntime.InferenceSession(content).run(None, {"planes": planes.numpy()})
    for theirs, ours in zip(outputs, agent.network(planes), strict=True):
        if not np.allclose(theirs, ours.numpy(), rtol=1e-4, atol=1e-4):
            raise MorpionError(f"{agent.game.name}: the ONNX model does not agree with torch")
    return content


def export_page(
    folder: FilePath, agents: Iterable[Agent] | None = None, runtime: FilePath | None = None
) -> Path:
    """Write `morpion.html`, and an `index.html` that plays the agents: by default, notebook 12's.

    `runtime` is the file that `npm pack` gives for `RUNTIME`. Without it, npm fetches that. With
    an empty list of agents no runtime is needed, and `index.html` is the Morpion page too.
    """
    static = (files("morpion_lib.web") / "static").iterdir()
    content = {part.name: part.read_bytes() for part in static}
    export_folder.refuse_others_files(folder := as_path(folder), content)  # Before the slow part.
    chosen = list(map(find_agent, NAMED) if agents is None else given_list("agents", agents, Agent))
    content |= solitaire.files()
    if chosen:
        content |= _agents_files(chosen, runtime)
    else:
        content["index.html"] = content["morpion.html"]
    export_folder.write(folder, content)
    return folder / "index.html"


def _agents_files(agents: list[Agent], runtime: FilePath | None) -> dict[str, bytes]:
    content, games = _runtime(runtime), []
    for agent in agents:
        if (file := f"{agent.game.name}.onnx") in content:
            raise MorpionError(f"two of the agents play {agent.game.name}: a page takes one")
        content[file] = to_onnx(agent)
        size = len(content[file]) + len(content["ort-wasm-simd-threaded.wasm"])
        games.append(
            agent._menu() | {"model": file, "bytes": size, "exploration": agent.exploration}
        )
    return content | {"games.json": json.dumps(games, indent=1).encode()}


def _runtime(package: FilePath | None) -> dict[str, bytes]:
    if package is None:
        with tempfile.TemporaryDirectory() as folder:
            try:
                npm = shutil.which("npm") or "npm"  # On Windows it is npm.cmd.
                command = [npm, "pack", "--ignore-scripts", "--loglevel=error", RUNTIME]
                subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            except (OSError, subprocess.CalledProcessError):
                raise MorpionError(
                    f"`npm pack {RUNTIME}` failed: install npm, or give its .tgz file as --runtime"
                ) from None
            return _runtime(next(Path(folder).glob("*.tgz")))
    with naming(package), open(package, "rb") as file:
        if base64.b64encode(hashlib.file_digest(file, "sha512").digest()).decode() != _SHA512:
            raise MorpionError(f"not the file that `npm pack {RUNTIME}` gives")
        with tarfile.open(package) as archive:
            return {
                ours: archive.extractfile(f"package/dist/{theirs}").read()  # type: ignore[union-attr]
                for theirs, ours in _RUNTIME_FILES.items()
            }
