"""The functions of `fm_gan_tf`."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

from fm_gan_tf import privacy
from fm_gan_tf.api.arguments import as_file, flag_value, options_of, path_from
from fm_gan_tf.api.calling import checks_arguments, run_command, using_models
from fm_gan_tf.api.decipher import DecipherRun
from fm_gan_tf.api.generate import GenerateRun
from fm_gan_tf.api.run import Folder, Run
from fm_gan_tf.api.style_transfer import StyleTransferRun
from fm_gan_tf.commands import Command
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.generate.evaluation.config import choose_settings
from fm_gan_tf.messages import Report, UserError, import_code, note
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import Given
from fm_gan_tf.solver.config import SolveSettings

if TYPE_CHECKING:
    from fm_gan_tf.solver.solution import Solution

TaskName = Literal["decipher", "generate", "style_transfer"]
AnyRun = DecipherRun | GenerateRun | StyleTransferRun
_RUNS: dict[str, type[AnyRun]] = {
    "decipher": DecipherRun,
    "generate": GenerateRun,
    "style_transfer": StyleTransferRun,
}


@overload
def train(task: Literal["decipher"], **settings: Any) -> DecipherRun: ...
@overload
def train(task: Literal["generate"], **settings: Any) -> GenerateRun: ...
@overload
def train(task: Literal["style_transfer"], **settings: Any) -> StyleTransferRun: ...
@overload
def train(task: None = None, **settings: Any) -> AnyRun: ...
def train(task: TaskName | None = None, **settings: Any) -> AnyRun:
    """Trains a run, or resumes the one in `output_dir`.

    >>> run = train("generate", train_text=lines, method="mle", output_dir="runs/a")
    >>> run = train(output_dir="runs/a", train_steps=5000)

    `generator` may be a subclass of `models.LanguageModel`. `critic` may be a `models.Critic`, or
    a subclass of it.
    """
    fixed = {"mode": "train"}
    if task is not None:
        fixed["task"] = task
    with using_models():
        command = Command.of(options_of(settings, **fixed))
        assert command.training
        note(command.training.headline)
        command.run()
        RunFolder.open(command.training.output_dir).note_if_unsolved()
    return _RUNS[command.training.task](command.training.output_dir)


@checks_arguments
def load(run_folder: Folder) -> AnyRun:
    """Opens a finished or interrupted run.

    >>> load("runs/a").predict(5)
    """
    stored = RunFolder.open(path_from(run_folder, "run_folder"))
    task = stored.config["task"]
    if task not in _RUNS:
        raise UserError(f"{stored.root} holds a run of an unknown task, {task!r}.")
    run = _RUNS[task](run_folder)
    _ = run.predictor  # A run that cannot predict says so now.
    stored.note_if_unfinished()
    return run


@checks_arguments
def score(
    samples: Iterable[str], references: Iterable[str] | None = None, **settings: Any
) -> dict[str, Any]:
    """Scores any system's sentences, as `--mode=score` does. BLEU needs no TensorFlow.

    >>> score(["a dog runs .", "a cat sits ."], ["a dog runs ."])["bleu_4"]
    """
    fixed = {"mode": "score", "input_file": as_file(samples, "samples")}
    if references is not None:
        fixed["reference_file"] = as_file(references, "references")
    settings = {"task": "generate"} | settings
    if settings["task"] != "generate" or settings.keys() & {"lm_scores", "embedding_model", "fmd"}:
        return run_command(settings, **fixed)
    # BLEU draws nothing, so it need not hold back the generators that other threads may be using.
    with privacy.protecting_inputs():
        return Command.of(options_of(settings, **fixed)).run()


@checks_arguments
def choose(
    samples: Iterable[str], references: Iterable[str], num_samples: int, **settings: Any
) -> list[str]:
    """The `num_samples` different samples that together are most like the references, by FMD.

    They are returned as they were given, and in their order.

    >>> choose(pool, real, 2000)
    """
    options = options_of(
        settings,
        input_file=as_file(samples, "samples"),
        reference_file=as_file(references, "references"),
        num_samples=num_samples,
    )
    options.refuse(["output_file"], "choose, which returns the lines")
    chosen = choose_settings(options)
    reader = options.take(TextReader())
    options.refuse_rest("choose")
    with using_models():
        return import_code("fm_gan_tf.generate.evaluation.choosing:chosen_lines")(chosen, reader)


@checks_arguments
def compare(systems: Mapping[str, Folder | Iterable[str]], **settings: Any) -> Report:
    """Sets runs, files and lists of sentences side by side. With `output_dir`, it writes there.

    >>> print(compare({"ours": run, "theirs": samples}))
    """
    if not isinstance(systems, Mapping):
        raise UserError("compare takes a dict, from each system's name to its run or sentences.")
    paths = {}
    for name, system in systems.items():
        if isinstance(system, str | os.PathLike):
            paths[str(name)] = os.fspath(system)
        else:
            paths[str(name)] = as_file(system, str(name))
    tasks = [system.task for system in systems.values() if isinstance(system, Run)]
    defaults = {"task": tasks[0] if tasks else "generate", "output_dir": None}
    return run_command(defaults | settings, mode="compare", inputs=Given.of(paths, "<systems>"))


@checks_arguments
def search(task: TaskName, vary: Mapping[str, Iterable[Any]], **settings: Any) -> Report:
    """Trains a run for each combination, with a row for each. `best` goes by validation scores.

    >>> search("generate", {"learning_rate": [3e-4, 1e-3], "seed": [0, 1]}, method="mle")
    """
    if not isinstance(vary, Mapping):
        raise UserError("vary takes a dict, from each setting's name to its values.")
    values = {}
    for name, listed in vary.items():
        if isinstance(listed, str) or not isinstance(listed, Iterable):
            raise UserError(f"vary takes a list of values for {name}.")
        values[name] = [flag_value(name, value) for value in listed]
    return run_command(settings, task=task, mode="search", vary=Given.of(values, "<vary>"))


@checks_arguments
def solve(cipher: str, *, plain_text: str | None = None, **settings: Any) -> "Solution":
    """Reads one short cipher. `plain_text` is a long text in its language, if that is not English.

    >>> solve("Iypun aol ylk shtw.").text
    'Bring the red lamp.'
    """
    if not isinstance(cipher, str):
        raise UserError(f"cipher must be one string, not a {type(cipher).__name__}.")
    if not isinstance(plain_text, str | None):
        raise UserError(f"plain_text must be one string, not a {type(plain_text).__name__}.")
    options = options_of(settings)
    chosen = options.take(SolveSettings())
    options.refuse_rest("solve")
    return import_code("fm_gan_tf.solver.solving:solve")(cipher, plain_text, chosen)
