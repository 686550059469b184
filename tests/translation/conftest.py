from pathlib import Path

import numpy as np
import pytest

from fm_gan_tf.data.vocabulary import FIRST_WORD
from fm_gan_tf.language_modeling.trigram_model import TrigramModel
from fm_gan_tf.translation import texts
from fm_gan_tf.translation.dictionary import Dictionary, best_translations
from fm_gan_tf.translation.translator import Translator


@pytest.fixture
def texts_of(config_of):
    """What training would read from these lines."""

    def read(source, target, flags=""):
        Path("source").write_text("\n".join(source))
        Path("target").write_text("\n".join(target))
        files = "--cipher_file=source --plain_file=target"
        return texts.read(config_of("--task=decipher --method=translate", files, flags))

    return read


@pytest.fixture
def translator_of():
    """With no training: each source word means the target word that stands in its place."""

    def make(data):
        languages = data.languages
        plan = np.full((len(languages.source.index), len(languages.target.index)), 1e-9)
        for source, target in zip(data.training.cipher, data.training.plain, strict=True):
            for word, translation in zip(source, target, strict=True):
                plan[word - FIRST_WORD, translation - FIRST_WORD] += 1
        trigrams = TrigramModel.fit(texts.framed(data.training.plain), len(languages.target))
        return Translator(Dictionary(languages, *best_translations(plan)), trigrams)

    return make
