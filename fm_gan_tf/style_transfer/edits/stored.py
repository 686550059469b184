"""The edit search of a run, from the parts that its folder keeps."""

import dataclasses

from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs.run_files import checkpoint_steps
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.style_transfer.data.corpus import STYLES
from fm_gan_tf.style_transfer.edits import language_model
from fm_gan_tf.style_transfer.edits.confidence import fit_ranking
from fm_gan_tf.style_transfer.edits.editor import Editor
from fm_gan_tf.style_transfer.edits.ranking import Ranking
from fm_gan_tf.style_transfer.edits.tables import Tables

RANKING_FILE = "confidence.json"


def load_editor(run: RunFolder) -> Editor:
    """It writes nothing, so a run that is unfinished or read-only has one too."""
    inherited = run.config["facts"].get("rankings")  # The migration gives these to earlier runs.
    advice = "--mode=evaluate --edit_search trains one, and keeps it in the run."
    if not language_model.is_trained(run):
        if not inherited:
            raise UserError(f"{run.root} has no language model for the edit search. {advice}")
        note(f"This run has no language model to check its rewrites as whole sentences. {advice}")
        return Editor(Tables.of_run(run), None, Ranking(**inherited["without_model"]))
    if _has_current_ranking(run):
        return _editor_with(run, Ranking(**run.read_json(RANKING_FILE)["ranking"]))
    if inherited:
        return _editor_with(run, Ranking(**inherited["with_model"]))
    return _editor_with(run, None)


def store_ranking(run: RunFolder) -> None:
    """Fits the confidence to the language model as it now is, unless that has been done."""
    if not _has_current_ranking(run):
        ranking = dataclasses.asdict(_editor_with(run, None).ranking)
        run.write_json(RANKING_FILE, {"model_step": _model_step(run), "ranking": ranking})


def _editor_with(run: RunFolder, ranking: Ranking | None) -> Editor:
    tables = Tables.of_run(run)
    model = language_model.load(run, len(tables.vocabulary))
    if ranking is None:
        note("Fitting the confidence on the run's dev text.")
        dev = [run.read_rows(f"data/sentiment.dev.{style}") for style in STYLES]
        ranking = fit_ranking(tables, model, dev)
    return Editor(tables, model, ranking)


def _model_step(run: RunFolder) -> int:
    return checkpoint_steps(run.path / language_model.FOLDER)[0]


def _has_current_ranking(run: RunFolder) -> bool:
    return run.has(RANKING_FILE) and run.read_json(RANKING_FILE)["model_step"] == _model_step(run)
