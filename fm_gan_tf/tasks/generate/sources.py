"""Turns the data flags into a corpus."""

from fm_gan_tf.data import demo
from fm_gan_tf.data.corpus_folders import load_corpus
from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.data.rows import tokenised
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Options
from fm_gan_tf.tasks.generate import oracle
from fm_gan_tf.tasks.generate.corpus import Corpus
from fm_gan_tf.tasks.generate.settings import NamedData, OwnText


class Source:
    """Takes its flags at once and reads later, so that a wrong flag is refused first."""

    def __init__(self, options: Options) -> None:
        own = options.any_given("train_file", "test_file")
        self._data = options.take(OwnText) if own else options.take(NamedData)
        self._reader, self._limits = options.take(TextReader), options.take(TextLimits)
        self.name = self._data.dataset if isinstance(self._data, NamedData) else None
        ignored = {"demo": ["data_dir"], "oracle": list(TextLimits.declarations())}
        options.refuse(ignored.get(self.name or "", []), f"--dataset={self.name}")

    def load(self) -> tuple[Corpus, oracle.Weights | None]:
        """The corpus, and the weights of the oracle if one wrote it."""
        data = self._data
        if isinstance(data, OwnText):
            return self._own(data), None
        if data.dataset == "oracle":
            weights = oracle.find_weights(data.data_dir)
            return oracle.make_corpus(weights), weights
        if data.dataset == "demo":
            lines = {"train": demo.sentences(2000, None, 0), "test": demo.sentences(2000, None, 1)}
        else:
            lines = load_corpus(data.dataset, data.data_dir, self._reader)
        train, test = (tokenised(lines[split], Tokenizer()) for split in ("train", "test"))
        return Corpus.split(train, test, self._limits, f"--dataset={data.dataset}"), None

    def _own(self, files: OwnText) -> Corpus:
        if not files.train_file:
            raise UserError("--test_file needs --train_file.")
        tokenizer = Tokenizer(files.tokenizer, files.lowercase)
        train, test = tokenised(self._reader.lines(files.train_file, "train_file"), tokenizer), None
        if files.test_file:
            test = tokenised(self._reader.lines(files.test_file, "test_file"), tokenizer)
        return Corpus.split(train, test, self._limits, f"--train_file: {files.train_file}")
