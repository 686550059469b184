"""Loads the corpus that a config names."""

from fm_gan_tf.data import demo
from fm_gan_tf.data.corpus_loading import load_corpus
from fm_gan_tf.data.rows import tokenised
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.generate import oracle
from fm_gan_tf.generate.settings import OwnText, Source
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError


def load_text(source: Source) -> Corpus:
    data = source.data
    if isinstance(data, OwnText):
        return _own(data, source)
    if data.dataset == "oracle":
        return oracle.make_corpus(oracle.find_weights(data.data_dir))
    if data.dataset == "demo":
        lines = {"train": demo.sentences(2000, None, 0), "test": demo.sentences(2000, None, 1)}
    else:
        lines = load_corpus(data.dataset, data.data_dir, source.reader)
    train = tokenised(lines["train"], Tokenizer())
    test = tokenised(lines["test"], Tokenizer())
    return Corpus.split(train, test, source.limits, f"--dataset={data.dataset}")


def _own(files: OwnText, source: Source) -> Corpus:
    if not files.train_file:
        raise UserError("--test_file needs --train_file.")
    tokenizer = Tokenizer(files.tokenizer, files.lowercase, spaces=True, breaks=True)
    train = tokenised(source.reader.training_text(files.train_file, "train_file"), tokenizer)
    test = None
    if files.test_file:
        known = set().union(*train)
        items = source.reader.sentences(files.test_file, "test_file")
        test = [tokenizer.spelled(item, known) for item in items]
    return Corpus.split(train, test, source.limits, f"--train_file: {files.train_file}")
