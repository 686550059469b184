"""Reproduces the style transfer tables of docs/results.md."""

import argparse
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

import fm_gan_tf
from fm_gan_tf import storage
from fm_gan_tf.data.rows import Rows, to_text
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.style_transfer.data.corpus import Corpus
from fm_gan_tf.style_transfer.edits.edit import applied, between
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.settings import STRENGTH
from run_scripts.experiments import arguments, command, print_table, train_all

JUDGES = [
    "--judge_model=distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "--fluency_model=openai-community/gpt2",
]
SEEDS = (0, 1, 2)
COST_OF_A_WORD = 0.86  # On dev text, this gives the count the same mean as transport's cost.


def shared_flags(options: argparse.Namespace) -> list[str]:
    data = [f"--data_dir={options.data}"] if options.data else []
    return ["--task=style_transfer", f"--judge_dir={options.runs}", *data]


def compare(systems: Mapping[str, object], name: str, options: argparse.Namespace) -> None:
    inputs = ",".join(f"{system}={path}" for system, path in systems.items())
    flags = ["--mode=compare", f"--inputs={inputs}", f"--output_dir={options.runs / name}"]
    command(*shared_flags(options), *JUDGES, *flags)


def ablations(options: argparse.Namespace) -> dict[str, object]:
    """The default run's transfers with a part of the edit search left out, or another strength."""
    folder = options.runs / "yelp-default"
    predictor = fm_gan_tf.load(folder).predictor
    corpus = Corpus.load(RunFolder.open(str(folder)))
    editor = predictor.editor
    network = predictor.network.transfer
    by_nearest = replace(editor, tables=Tables.fit(corpus.train, "nearest"))
    variants = {
        "no transport": partial(by_nearest, strength=STRENGTH, suggest=network),
        "no network": partial(editor, strength=STRENGTH),
        "strength 0.25": partial(editor, strength=0.25, suggest=network),
        "strength 1": partial(editor, strength=1.0, suggest=network),
    }
    files = {}
    for style, rows in enumerate(corpus.test):
        files[f"network alone.{style}"] = to_text(network(rows, 1 - style))
        for name, rewrite in variants.items():
            pairs = zip(rows, rewrite(rows, 1 - style), strict=True)
            files[f"{name}.{style}"] = to_text(applied(row, best.edits) for row, (best,) in pairs)
    storage.write_folder(str(options.runs / "yelp-ablations"), files)
    return {name[:-2]: options.runs / "yelp-ablations" / name[:-2] for name in files}


def published(options: argparse.Namespace) -> dict[str, object]:
    """Others' outputs. Some write `it ' s` and `do n ' t`, which BLEU would hold against them."""
    files = {}
    for path in sorted(options.data.glob("published/yelp_outputs/*")) if options.data else []:
        text = re.sub(r" ?n ' t\b", " n't", path.read_text())
        text = re.sub(r" ' (s|m|d|re|ve|ll)\b", r" '\1", text)
        files[path.name] = text.replace("_ num _", "_num_")
    storage.write_folder(str(options.runs / "yelp-published"), files)
    return {name[:-2]: options.runs / "yelp-published" / name[:-2] for name in files}


def yelp(options: argparse.Namespace) -> None:
    train_all({"yelp-default": shared_flags(options)}, options)
    ours = {"our default": options.runs / "yelp-default"}
    compare(ours | published(options), "yelp-compared", options)


def yelp_ablations(options: argparse.Namespace) -> None:
    train_all({"yelp-default": shared_flags(options)}, options)
    ours = {"our default": options.runs / "yelp-default"}
    compare(ours | ablations(options), "yelp-ablated", options)


def words_changed(sources: Rows, rewrites: Rows) -> np.ndarray:
    """In place of transport: half of the words that went and came."""
    counts = []
    for source, rewrite in zip(sources, rewrites, strict=True):
        edits = between(source, rewrite)
        counts.append(sum(end - start + len(words) for start, end, words in edits) / 2)
    return COST_OF_A_WORD * np.array(counts)


def infill(options: argparse.Namespace) -> None:
    """The pretrained rewriter, and the same run with another strength or a part left out."""
    folder = options.runs / "yelp-infill"
    train_all({folder.name: [*shared_flags(options), "--method=infill"]}, options)
    editor = fm_gan_tf.load(folder).predictor.editor
    corpus = Corpus.load(RunFolder.open(str(folder)))
    by_counting = replace(editor, mover=words_changed)
    by_the_search_alone = replace(editor, propose=lambda rows, *_: [[] for _ in rows])
    variants = {
        "strength 0.25": partial(editor, strength=0.25),
        "strength 0.75": partial(editor, strength=0.75),
        "strength 1": partial(editor, strength=1.0),
        "no transport": partial(by_counting, strength=STRENGTH),
        "no gaps filled": partial(by_the_search_alone, strength=STRENGTH),
    }
    ablated = options.runs / "infill-ablations"
    for style, rows in enumerate(corpus.test):
        for name, rewrite in variants.items():
            if not (ablated / f"{name}.{style}").exists():
                pairs = zip(rows, rewrite(rows, 1 - style), strict=True)
                text = to_text(applied(row, best.edits) for row, (best,) in pairs)
                storage.write_folder(str(ablated), {f"{name}.{style}": text})
    systems = {"infill": folder} | {name: ablated / name for name in variants}
    compare(systems, "infill-compared", options)


def autoencoder(options: argparse.Namespace) -> None:
    """The paper's model. Each critic's weight was chosen on dev text."""
    critics = {"fm_gan": [], "cae": ["--method=cae", "--adversarial_weight=4"]}
    flags = ["--flagfile=style_transfer_autoencoder", *shared_flags(options)]
    runs = {
        f"autoencoder-{name}-{seed}": [*flags, *more, f"--seed={seed}"]
        for seed in SEEDS
        for name, more in critics.items()
    }
    for method in ("controllable", "bst"):
        runs[method] = [*shared_flags(options), f"--method={method}", "--vocab_size=2000"]
    train_all(runs, options)
    compare({name: options.runs / name for name in runs}, "autoencoder-compared", options)


def shakespeare(options: argparse.Namespace) -> None:
    flags = shared_flags(options)
    folder = options.runs / "shakespeare"
    train_all({folder.name: ["--flagfile=style_transfer_shakespeare", *flags]}, options)
    flags += [
        "--mode=score",
        "--dataset=shakespeare",
        "--classifier_steps=500",
        "--scoring_steps=100",
    ]
    systems = {"ours": "transfers", "copy": "data/sentiment.test", "people": "data/reference0"}
    rows = [["Into", "System", "accuracy", "reference_bleu"]]
    for style in ("modern", "shakespeare"):
        for name, file in systems.items():
            more = [f"--input_file={folder / file}", f"--target_style={style}"]
            scores = json.loads(command(*flags, *more, capture_output=True).stdout)
            rows.append([style, name, *(f"{scores[column]:.1f}" for column in rows[0][2:])])
    print_table(rows)


def fmd_alone(options: argparse.Namespace) -> None:
    """No word is hidden and nothing is back-translated, so only the critic teaches style."""
    flags = ["--flagfile=style_transfer_demo", f"--judge_dir={options.runs}", "--filters=8"]
    flags += ["--marker_noise=0", "--marker_threshold=2", "--word_noise=0"]
    flags += ["--back_translation_weight=0", "--noedit_search"]
    flags += ["--adversarial_weight=2", "--train_steps=600"]  # tuned on seeds 11 to 14
    runs = {
        f"demo-{read}-{seed}": [*flags, f"--critic_input={read}", f"--seed={seed}"]
        for read in ("words", "both")
        for seed in SEEDS
    }
    print_scores(runs, "source_bleu", options)


def network_critics(options: argparse.Namespace) -> None:
    """The default network under each critic, with no edit search."""
    flags = [*shared_flags(options), "--noedit_search"]
    runs = {
        f"yelp-{method}-{seed}": [*flags, f"--method={method}", f"--seed={seed}"]
        for seed in SEEDS
        for method in ("fm_gan", "cae", "mle")
    }
    print_scores(runs, "reference_bleu", options)


def print_scores(runs: Mapping[str, list[str]], bleu: str, options: argparse.Namespace) -> None:
    results = train_all(runs, options)
    rows = ([name, f"{m['accuracy']:.1f}", f"{m[bleu]:.1f}"] for name, m in results.items())
    print_table([["Run", "accuracy", bleu], *rows])


if __name__ == "__main__":
    every = (yelp, yelp_ablations, infill, autoencoder, shakespeare, network_critics, fmd_alone)
    parts = {part.__name__: part for part in every}
    chosen = arguments(__doc__, parts)
    for part in chosen.parts:
        parts[part](chosen)
