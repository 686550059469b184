"""Time and peak memory of each task's command at ten times the text, and of BLEU at its largest.

The text is random, with Zipf's law. Steps cost the same at any size, so training takes none.
"""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from run_scripts.experiments import print_table

# Each command, and the sentences of a usual corpus for it.
COMMANDS = {
    "decipher": ("--method=word_fmd --plain_file=text --cipher_file=text", 25_000, 200),
    "generate": ("--method=mle --train_file=text --train_steps=0 --num_samples=100", 10_000, 4000),
    "style_transfer": (
        "--method=mle --style0_file=text --style1_file=text --train_steps=0 "
        "--classifier_steps=1 --scoring_steps=1",
        90_000,
        4000,
    ),
}


def measure(flags: str, sentences: int, words: int, length: int = 12) -> tuple[float, float]:
    odds, rng = 1 / np.arange(1, words + 1), np.random.default_rng(0)
    ids = rng.choice(words, (sentences, length), p=odds / odds.sum())
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/text", ids, "w%d")
        np.savetxt(f"{folder}/samples", ids[:1000], "w%d")
        started, program = time.monotonic(), [sys.executable, "-m", "fm_gan_tf.main"]
        process = subprocess.Popen([*program, *flags.split()], cwd=folder, stdout=sys.stderr)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{flags} failed.")
    return time.monotonic() - started, usage.ru_maxrss / 2**20


if __name__ == "__main__":
    rows = [
        ["Task", "Sentences a file", "Seconds", "GB", "Time at ten times", "Memory at ten times"]
    ]
    for task, (flags, size, words) in COMMANDS.items():
        usual, large = (measure(f"--task={task} {flags}", n, words) for n in (size, 10 * size))
        ratios = (f"{more / less:.1f} times" for more, less in zip(large, usual, strict=True))
        rows.append([task, f"{size:,}", f"{usual[0]:.0f}", f"{usual[1]:.1f}", *ratios])
    print_table(rows)
    score = "--task=generate --mode=score --input_file=samples --reference_file=text"
    seconds, memory = measure(score, 70_000, 20_000, 200)
    print(f"BLEU against 70,000 references of 200 tokens: {seconds:.0f} s, {memory:.1f} GB")
