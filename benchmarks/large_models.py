"""Time and memory on real models at their real size: `python -m benchmarks.large_models [JOB...]`.

Each job runs in a fresh process, and is timed from that process's start.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

_ANALYZE = "from ivtheory.cli import main; main(['analyze', MODEL, *{}])"
_ATOMIC = """
import math, ivtheory as iv
net = iv.load_network(MODEL)
for p in 1, 2, math.inf:
    print(p, iv.lipschitz_bound(net, "atomic", p=p, output=0))
"""
# The jobs print how many pieces their segments have.
_SEGMENT = """
import numpy as np, ivtheory as iv
from ivtheory.restriction import restrict_floats
net = iv.load_network(MODEL)
start, end = np.random.default_rng(0).uniform(size=(2, net.input_size))
line = restrict_floats(net, start, end - start, interval=(0, {}))
jumps = np.diff(line.slopes, axis=0, prepend=0, append=0)
print(len(line.knots) + 1, "pieces, greatest I =", np.abs(jumps).sum(axis=0).max())
"""
JOBS: dict[str, tuple[str | int, str]] = {
    "resnet_2b": ("models/resnet_2b.onnx", _ANALYZE.format([])),
    "lognormal": ("more/lognormal_100.onnx.gz", _ANALYZE.format(["--exact"])),
    "resnet18-32": (32, _ANALYZE.format([])),
    "resnet18-224-atomic": (224, _ATOMIC),
    "resnet18-224-segment": (224, _SEGMENT.format(0.004)),
    "unet-atomic": ("more/unet_simp_small.onnx.gz", _ATOMIC),
    "unet-segment": ("more/unet_simp_small.onnx.gz", _SEGMENT.format(0.017)),
}


def save_resnet_18(side: int, path: str) -> None:
    """timm's resnet18.a1_in1k, for images of this side."""
    import torch
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file
    from torch import nn

    def normalized(
        name: str, norm: str, inputs: int, outputs: int, kernel: int, stride: int
    ) -> Any:
        convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        return nn.Sequential(filled(convolution, name), filled(nn.BatchNorm2d(outputs), norm))

    def filled(layer: Any, name: str) -> Any:
        layer.load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})
        return layer

    class Block(nn.Module):  # type: ignore[misc, unused-ignore]
        def __init__(self, name: str, inputs: int, outputs: int) -> None:
            super().__init__()
            stride, skip = outputs // inputs, f"{name}.downsample"
            self.body = nn.Sequential(
                normalized(f"{name}.conv1", f"{name}.bn1", inputs, outputs, 3, stride),
                nn.ReLU(),
                normalized(f"{name}.conv2", f"{name}.bn2", outputs, outputs, 3, 1),
            )
            self.skip = nn.Identity()
            if stride > 1:
                self.skip = normalized(f"{skip}.0", f"{skip}.1", inputs, outputs, 1, stride)

        def forward(self, image: Any) -> Any:
            return torch.relu(self.body(image) + self.skip(image))

    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    model = nn.Sequential(
        normalized("conv1", "bn1", 3, 64, 7, 2),
        nn.ReLU(),
        nn.MaxPool2d(3, 2, 1),
        *(Block(f"layer{i // 2 + 1}.{i % 2}", *widths[i : i + 2]) for i in range(8)),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        filled(nn.Linear(512, 1000), "fc"),
    )
    torch.onnx.export(model.eval(), (torch.zeros(1, 3, side, side),), path, dynamo=False)


def _model_path(source: str | int) -> Path:
    if isinstance(source, str):
        return Path(os.environ["IVTHEORY_REFERENCE"]) / source
    path = Path(tempfile.gettempdir()) / f"ivtheory-resnet18-{source}.onnx"
    if not path.exists():
        save = f"from {__spec__.name} import save_resnet_18 as save; save({source}, {str(path)!r})"
        subprocess.run([sys.executable, "-c", save], check=True)
    return path


def main(names: list[str]) -> None:
    print("| job | time | CPU time | peak memory | its last lines |\n|" + " --- |" * 5)
    for name in names or JOBS:
        source, program = JOBS[name]
        command = [sys.executable, "-c", f"MODEL = {str(_model_path(source))!r}\n{program}"]
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            _, _, usage = os.wait4(subprocess.Popen(command, stdout=output, stderr=output).pid, 0)
            seconds, busy = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
            output.seek(0)
            last = " ".join(output.read().splitlines()[-3:])
        print(
            f"| {name} | {seconds:.3g} s | {busy:.3g} s | {usage.ru_maxrss >> 10:,} MiB | {last} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
