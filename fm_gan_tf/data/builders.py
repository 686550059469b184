"""TFDS builders of the public corpora. Each example is `{"text": a line of tokens}`."""

import hashlib
import json
import os
from collections.abc import Iterator
from typing import Any

import tensorflow_datasets as tfds

from fm_gan_tf.data.corpora import CORPORA, Splits, read_folder
from fm_gan_tf.data.text_files import TextReader


class SentenceBuilder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Downloads and verifies a corpus, or reads it from `source_dir`."""

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, *, source_dir: str | None = None, data_dir: str | None = None) -> None:
        self._local = read_folder(self.name, source_dir, TextReader()) if source_dir else None
        # TFDS knows a data set by its name alone. With a hash in the path, an edited file is read
        # anew, and our `coco` stays apart from TFDS's own.
        content = self._local or [pin.digest for pin in CORPORA[self.name].sources.values()]
        digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
        root = data_dir or os.environ.get("TFDS_DATA_DIR", "~/tensorflow_datasets")
        super().__init__(data_dir=os.path.join(os.path.expanduser(root), "fm_gan_tf", digest))

    def _info(self) -> tfds.core.DatasetInfo:
        return tfds.core.DatasetInfo(
            builder=self,
            description=CORPORA[self.name].description,
            features=tfds.features.FeaturesDict({"text": tfds.features.Text()}),
            disable_shuffling=True,
        )

    def download_and_prepare(self, **kwargs: Any) -> None:
        kwargs.setdefault("download_config", tfds.download.DownloadConfig(try_download_gcs=False))
        super().download_and_prepare(**kwargs)

    def _split_generators(self, dl_manager: Any) -> dict[str, Any]:
        splits = self._local or CORPORA[self.name].download()
        return {split: self._generate_examples(lines) for split, lines in splits.items()}

    def _generate_examples(self, lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
        return ((number, {"text": line}) for number, line in enumerate(lines))


def builder(name: str, source_dir: str | None = None, data_dir: str | None = None) -> Any:
    """The builder of a corpus in `CORPORA`, such as `news`; `data_dir` is TFDS's cache."""
    attributes = {"name": name, "__module__": __name__}
    named = type(name, (SentenceBuilder,), attributes, skip_registration=True)
    return named(source_dir=source_dir, data_dir=data_dir)


def load(name: str) -> Splits:
    prepared = builder(name)
    prepared.download_and_prepare()
    order = tfds.ReadConfig(interleave_cycle_length=1, try_autocache=False)
    splits: Splits = {}
    for split, examples in prepared.as_dataset(read_config=order).items():
        splits[split] = []
        for batch in examples.batch(4096):
            splits[split] += [text.decode() for text in batch["text"].numpy()]
    return splits
