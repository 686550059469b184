"""The package from Python. Every flag is a keyword, and a mistake raises `ValueError`.

Where a flag names a file of text, such as `train_file`, the keyword `train_text` takes its lines.
TensorFlow is imported only by the calls that need it.
"""

import difflib
import functools
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from fm_gan_tf import storage
from fm_gan_tf.commands import FLAGS, TASKS, Command
from fm_gan_tf.messages import Report, UserError, import_code
from fm_gan_tf.settings import Given, Options
from fm_gan_tf.tasks.decipher.settings import SolveSettings
from fm_gan_tf.training.run_folder import RunFolder

if TYPE_CHECKING:
    import keras

    from fm_gan_tf.tasks.decipher.solver.solution import Solution

Folder = str | os.PathLike[str]
TaskName = Literal["decipher", "generate", "style_transfer"]


class Run:
    """A trained model with its settings and scores, as `train` and `load` return it."""

    def __init__(self, folder: Folder) -> None:
        self._run = RunFolder.open(os.fspath(folder))
        self.folder, self.task = str(self._run.root), str(self._run.config["task"])
        self.settings: dict[str, Any] = self._run.settings
        if self.task not in TASKS:
            raise UserError(f"{self.folder} holds a run of an unknown task, {self.task!r}.")

    def __fspath__(self) -> str:
        return self.folder

    def __repr__(self) -> str:
        return f"<{self.task} run of {self._run.config['method']} in {self.folder}>"

    @property
    def metrics(self) -> dict[str, Any]:
        """What `metrics.json` holds, such as `run.metrics["nll_test"]`."""
        return self._run.metrics

    @functools.cached_property
    def predictor(self) -> Any:
        return import_code(f"fm_gan_tf.tasks.{self.task}.task:load")(self._run)

    @property
    def model(self) -> "keras.Model":
        return self.predictor.model

    def predict(self, *arguments: Any, **keywords: Any) -> list[str]:
        """Lines of text. Its arguments depend on the task:

        >>> generator.predict(10, temperature=0.8)
        >>> decipherer.predict(["home which most"])
        >>> rewriter.predict(["The food was cold."], target_style="positive")
        """
        return self.predictor.predict(*arguments, **keywords)

    def score(self, lines: Iterable[str]) -> list[float]:
        """A generator's negative log likelihood of each line, in nats."""
        if self.task != "generate":
            raise UserError(f"Only a generate run can score text, and this is a {self.task} run.")
        return self.predictor.score(lines)

    def sweep(self, **settings: Any) -> Report:
        """A generator's quality against its diversity, with a row for each temperature.

        >>> [row["bleu_4"] for row in run.sweep(temperatures=[0.7, 1.0])]
        """
        return _run(settings, mode="sweep", output_dir=self.folder)


def train(task: TaskName | None = None, **settings: Any) -> Run:
    """Trains a run, or resumes the one in `output_dir`.

    >>> run = train("generate", train_text=lines, method="mle", output_dir="runs/a")
    >>> run = train(output_dir="runs/a", train_steps=5000)

    `generator` may be a subclass of `models.LanguageModel`. `critic` may be a `models.Critic`, or
    a subclass of it.
    """
    with storage.protecting_inputs():
        command = Command.of(_options(settings, mode="train", **({"task": task} if task else {})))
        command.run()
    return Run(command.arguments[0].output_dir)


def load(run_folder: Folder) -> Run:
    """Opens a finished or interrupted run.

    >>> load("runs/a").predict(5)
    """
    run = Run(run_folder)
    _ = run.predictor  # a run that cannot predict says so now
    run._run.note_if_unfinished()
    return run


def score(
    samples: Iterable[str], references: Iterable[str] | None = None, **settings: Any
) -> dict[str, Any]:
    """Scores any system's sentences, as `--mode=score` does. BLEU needs no TensorFlow.

    >>> score(["a dog runs .", "a cat sits ."], ["a dog runs ."])["bleu_4"]
    """
    texts = {"input_text": samples} | ({} if references is None else {"reference_text": references})
    return _run({"task": "generate"} | settings, mode="score", **texts)


def compare(systems: Mapping[str, Folder | Iterable[str]], **settings: Any) -> Report:
    """Sets runs, files and lists of sentences side by side. With `output_dir`, it writes there.

    >>> print(compare({"ours": run, "theirs": samples}))
    """
    if not isinstance(systems, Mapping):
        raise UserError("compare takes a dict, from each system's name to its run or sentences.")
    paths = {
        str(name): os.fspath(x) if isinstance(x, str | os.PathLike) else _lines(x, str(name))
        for name, x in systems.items()
    }
    task = next((x.task for x in systems.values() if isinstance(x, Run)), "generate")
    defaults = {"task": task, "output_dir": None}
    return _run(defaults | settings, mode="compare", inputs=Given.of(paths, "<systems>"))


def search(task: TaskName, vary: Mapping[str, Iterable[Any]], **settings: Any) -> Report:
    """Trains a run for each combination, with a row for each. `best` goes by validation scores.

    >>> search("generate", {"learning_rate": [3e-4, 1e-3], "seed": [0, 1]}, method="mle")
    """
    values = {}
    for name, each in vary.items():
        if isinstance(each, str) or not isinstance(each, Iterable):
            raise UserError(f"vary takes a list of values for {name}.")
        values[name] = [_value(name, value) for value in each]
    return _run(settings, task=task, mode="search", vary=Given.of(values, "<vary>"))


def solve(cipher: str, *, plain_text: str | None = None, **settings: Any) -> "Solution":
    """Reads one short cipher. `plain_text` is a long text in its language, if that is not English.

    >>> solve("Iypun aol ylk shtw.").text
    'Bring the red lamp.'
    """
    options = _options(settings)
    chosen = options.take(SolveSettings())
    options.refuse_rest("solve")
    return import_code("fm_gan_tf.tasks.decipher.solver.solving:solve")(cipher, plain_text, chosen)


def _run(settings: Mapping[str, Any], **fixed: Any) -> Any:
    with storage.protecting_inputs():
        return Command.of(_options(settings, **fixed)).run()


def _options(settings: Mapping[str, Any], **fixed: Any) -> Options:
    given = {}
    for name, value in (*fixed.items(), *settings.items()):
        flag = f"{name.removesuffix('_text')}_file" if name.endswith("_text") else name
        if flag in given:
            raise UserError(f"{name} is already set by this call.")
        is_text = flag != name and flag in FLAGS and flag not in ("output_file", "report_file")
        given[flag] = _lines(value, name) if is_text else _value(name, value)
    return Options(given)


def _lines(text: Any, name: str) -> Given:
    lines: list[Any] = (
        list(text) if isinstance(text, Iterable) and not isinstance(text, str) else [None]
    )
    if not all(isinstance(line, str) for line in lines):
        raise UserError(f"{name} must be a list of strings, with a sentence in each.")
    return Given.of([" ".join(line.splitlines()) for line in lines], f"<{name}>")


def _value(name: str, value: Any) -> Any:
    """As its flag would hold it."""
    if name not in FLAGS:
        hint = "".join(f" Did you mean {x}?" for x in difflib.get_close_matches(name, FLAGS, 1))
        raise UserError(f"There is no setting named {name}.{hint}")
    if value is None or isinstance(value, str) or FLAGS[name].kinds[0] is not str:
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if name in ("generator", "critic"):
        return Given.of(value, getattr(value, "__name__", f"<a {type(value).__name__}>"))
    if name.endswith("_file"):
        raise UserError(f"{name} is a path. {name.removesuffix('file')}text takes the lines.")
    return ",".join(map(str, value)) if isinstance(value, Iterable) else str(value)
