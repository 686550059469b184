"""Real tokens a second of MLE training: ours, stock Keras `fit`, and PyTorch if it is installed.

The peers train the same tied LSTM with Adam on shuffled batches, each padded to its own longest
sentence. Each contender has a process of its own. Run it on an idle machine.
"""

import os

from fm_gan_tf.language_modeling.settings import GeneratorSettings

os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")  # as the command line does

import argparse
import concurrent.futures
import importlib.util
import itertools
import multiprocessing
import resource
import time
from collections.abc import Callable

import numpy as np

from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.language_modeling.corpus import Corpus
from run_scripts.experiments import print_table

SETTINGS = GeneratorSettings()
SIZE = SETTINGS.hidden_size
BATCH = SETTINGS.batch_size
Pass = tuple[Callable[[], object], int]  # trains on some batches, which hold so many real tokens


def padded_batches(corpus: Corpus, count: int) -> tuple[list[np.ndarray], int]:
    """Each starts with a column of 1s, so that it holds both inputs and targets."""
    text, rng = corpus.encode(corpus.train), np.random.default_rng(0)
    parts = [text.take(rng.choice(len(text), BATCH)) for _ in range(count)]
    rows = [np.insert(part.padded(part.lengths.max()), 0, 1, axis=1) for part in parts]
    return rows, sum(len(part.ids) for part in parts)


def ours(corpus: Corpus) -> Pass:
    import tensorflow as tf

    from fm_gan_tf.generate.recipes import mle
    from fm_gan_tf.training.step import TrainingStep

    settings = mle.Settings()
    objective = mle.Training(corpus, settings, seed=0)
    strategy = tf.distribute.OneDeviceStrategy("/cpu:0")
    step = TrainingStep(
        objective, strategy, settings.train_steps, seed=0, jit_compile=True, in_bfloat16=False
    )
    epoch = objective.batches(0).take(min(len(corpus.train) // BATCH, 150))
    batches = iter(epoch.repeat())
    count = sum(1 for _ in epoch)

    def train() -> None:
        for number in range(count):
            step.run(batches, tf.constant(number), tf.constant(0.0), 0)

    return train, sum(map(np.count_nonzero, epoch))


def keras_fit(corpus: Corpus) -> Pass:
    import keras
    import tensorflow as tf

    rows, tokens = padded_batches(corpus, 30)
    embedding = keras.layers.ReversibleEmbedding(len(corpus.vocabulary), SIZE)
    ids = keras.Input((None,), dtype="int32")
    lstm = keras.layers.LSTM(SIZE, dropout=SETTINGS.dropout, return_sequences=True)
    states = keras.layers.Dropout(SETTINGS.dropout)(lstm(embedding(ids)))
    model = keras.Model(ids, embedding(states, reverse=True))
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(True, ignore_class=0))
    data = tf.data.Dataset.from_generator(
        lambda: ((batch[:, :-1], batch[:, 1:]) for batch in itertools.cycle(rows)),
        output_signature=(tf.TensorSpec([BATCH, None], tf.int32),) * 2,
    )
    return lambda: model.fit(data, steps_per_epoch=len(rows), verbose=0), tokens


def pytorch(corpus: Corpus) -> Pass:
    import torch

    rows, tokens = padded_batches(corpus, 30)
    embedding = torch.nn.Embedding(len(corpus.vocabulary), SIZE)
    torch.nn.init.normal_(embedding.weight, std=0.1)
    lstm, drop = torch.nn.LSTM(SIZE, SIZE, batch_first=True), torch.nn.Dropout(SETTINGS.dropout)
    adam = torch.optim.Adam([*embedding.parameters(), *lstm.parameters()])

    def train() -> None:
        for batch in (torch.as_tensor(batch).long() for batch in rows):
            logits = drop(lstm(drop(embedding(batch[:, :-1])))[0]) @ embedding.weight.T
            targets = batch[:, 1:].flatten()
            adam.zero_grad()
            torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), targets, ignore_index=0
            ).backward()
            adam.step()

    return train, tokens


def measure(contender: Callable[[Corpus], Pass], path: str) -> tuple[float, float]:
    with open(path, encoding="utf-8") as file:
        rows = list(filter(None, map(str.split, file)))
    train, tokens = contender(Corpus.split(rows, rows[:1], TextLimits(), path))
    train()
    started = time.perf_counter()
    train()
    rate = tokens / (time.perf_counter() - started)
    return rate, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", help="tokenised sentences, such as coco_small/train.txt")
    contenders = [ours, keras_fit, *([pytorch] if importlib.util.find_spec("torch") else [])]
    fresh = {"mp_context": multiprocessing.get_context("spawn"), "max_tasks_per_child": 1}
    with concurrent.futures.ProcessPoolExecutor(1, **fresh) as pool:
        results = list(pool.map(measure, contenders, itertools.repeat(parser.parse_args().text)))
    table = [
        [each.__name__, f"{rate:,.0f}", f"{results[0][0] / rate:.2f}", f"{memory:.1f}"]
        for each, (rate, memory) in zip(contenders, results, strict=True)
    ]
    print_table([["Trainer", "Real tokens a second", "Ours over it", "Peak GB"], *table])
