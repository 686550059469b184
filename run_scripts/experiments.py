"""What the result scripts share: running commands, and reading what they stored."""

import argparse
import concurrent.futures
import json
import os
import subprocess
import sys
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fm_gan_tf.reports.figures import new_figure, to_png


def arguments(description: str | None, parts: Iterable[str]) -> argparse.Namespace:
    parser, parts = argparse.ArgumentParser(description=description), list(parts)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=Path, default=Path("runs/results"), help="output folder")
    parser.add_argument("--data", type=Path, help="folder of corpora; docs/results.md lists it")
    parser.add_argument("--jobs", type=int, default=1, help="runs to train at once")
    options = parser.parse_args()
    if options.data:
        os.environ.setdefault("NLTK_DATA", str(options.data / "nltk_data"))
    return options


def command(*flags: str, **streams: Any) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([sys.executable, "-m", "fm_gan_tf.main", *flags], check=True, **streams)


def train_all(
    runs: Mapping[str, Sequence[str]], options: argparse.Namespace, may_diverge: Container[str] = ()
) -> dict[str, dict[str, Any]]:
    """Each run's metrics. Finished runs are skipped, and interrupted ones resume.

    A run in `may_diverge` that does is scored at its last checkpoint.
    """

    def train(name: str) -> dict[str, Any]:
        folder = options.runs / name
        if not (folder / "metrics.json").exists():
            print(f"Training {name}", file=sys.stderr)
            try:
                command(*runs[name], f"--output_dir={folder}", stdout=sys.stderr)
            except subprocess.CalledProcessError:
                if name not in may_diverge:
                    raise
                command("--mode=evaluate", f"--output_dir={folder}", stdout=sys.stderr)
        return json.loads((folder / "metrics.json").read_text())

    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        return dict(zip(runs, pool.map(train, runs), strict=True))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """In Markdown, as the docs show it."""
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("|", " | ".join(row), "|")
    print(flush=True)


def plot_sharpness(
    plans: Sequence[str], lines: Mapping[str, Sequence[Sequence[float]]], score: str
) -> bytes:
    """A line has the seeds' scores for each plan. It goes through their means."""
    figure = new_figure(6.5, 3.6)
    axes = figure.subplots()
    for number, (player, scores) in enumerate(lines.items()):
        axes.plot(plans, np.mean(scores, 1), "-", color=f"C{number}", label=player)
        axes.plot(plans, scores, ".", color=f"C{number}")
    axes.set(xlabel="The plan, from smooth to exact", ylabel=score)
    axes.legend(title="Whose plan it is")
    return to_png(figure)
