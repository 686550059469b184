"""Reads a system's transfers of the test text, from a run or from files."""

from etils import epath

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.messages import UserError
from fm_gan_tf.tasks.style_transfer.config import SystemsConfig
from fm_gan_tf.tasks.style_transfer.data import sources
from fm_gan_tf.tasks.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.tasks.style_transfer.data.rewrites import Misaligned, RewriteReader
from fm_gan_tf.training.run_folder import RunFolder

FILE = "transfers"  # in a run; the suffix is the style of the source


def _run_at(path: str) -> RunFolder | None:
    is_folder = epath.Path(path).expanduser().is_dir()
    return RunFolder.open(path, "style_transfer", flag="inputs") if is_folder else None


class TransferFiles:
    def __init__(self, config: SystemsConfig) -> None:
        runs = map(_run_at, config.systems.values() if config.text_of_first_run else [])
        run, self._reader = next(filter(None, runs), None), config.source.reader
        self.corpus = Corpus.load(run) if run else sources.load_text(config.source)
        self._rewrites = RewriteReader(self.corpus)

    def _rows(self, path: str, flag: str, test: Rows) -> Rows:
        lines = self._reader.raw_lines(path, flag)
        if self._reader.whole_lines:
            lines = [line.replace("\t", " ") for line in lines]
        lines = self._reader.column(lines, path, flag) or lines
        return self._rewrites.rows(lines, test, f"--{flag}: {path}")

    def read(self, path: str, flag: str, target_style: int | None = None) -> dict[int, Rows]:
        """A run; the pair PATH.0 and PATH.1; or one file, of `target_style` or else of both."""
        test = self.corpus.test
        styles = STYLES if target_style is None else (1 - target_style,)
        if run := _run_at(path):
            if not (run.path / f"{FILE}.1").exists():
                raise UserError(
                    f"--{flag}: {path} has no transfers yet. Run --mode=evaluate on it."
                )
            if [run.read_rows(f"data/sentiment.test.{s}") for s in STYLES] != test:
                raise UserError(f"--{flag}: {path} has other test sentences than the rest.")
            return {style: run.read_rows(f"{FILE}.{style}") for style in styles}
        if not _exists(path) and _exists(f"{path}.{styles[0]}"):
            return {style: self._rows(f"{path}.{style}", flag, test[style]) for style in styles}
        if target_style is not None:
            return {styles[0]: self._rows(path, flag, test[styles[0]])}
        try:
            rows = self._rows(path, flag, test[0] + test[1])
        except Misaligned as error:
            advice = "Name a pair without its .0 or .1; --mode=score also takes --target_style."
            raise UserError(f"{error} {advice}") from None
        return {0: rows[: len(test[0])], 1: rows[len(test[0]) :]}


def _exists(path: str) -> bool:
    return epath.Path(path).expanduser().exists()
