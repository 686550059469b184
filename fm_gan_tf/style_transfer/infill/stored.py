"""The editor of an infill run, from the parts that its folder keeps."""

import dataclasses

from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.messages import note
from fm_gan_tf.models.infiller import Adapters, Infiller
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.style_transfer.data.corpus import STYLES
from fm_gan_tf.style_transfer.edits.stored import RANKING_FILE
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.infill import bart
from fm_gan_tf.style_transfer.infill.confidence import Confidence, fit_confidence
from fm_gan_tf.style_transfer.infill.editor import InfillEditor
from fm_gan_tf.style_transfer.infill.filling import Filler
from fm_gan_tf.style_transfer.infill.keeping import Mover
from fm_gan_tf.style_transfer.infill.pieces import Pieces
from fm_gan_tf.style_transfer.infill.proposals import Proposer
from fm_gan_tf.style_transfer.infill.reading import Reader
from fm_gan_tf.training.weights import named_weights

OUTPUTS = "outputs"  # The name in a checkpoint of the tokens that the model may write.


def load_editor(run: RunFolder) -> InfillEditor:
    """It writes nothing, so a run that is unfinished or read-only has one too."""
    checkpoint = Checkpoint.latest(run)
    backbone, tokenizer = bart.load(run)
    adapters = Adapters(backbone, run.settings["hidden_size"])
    checkpoint.restore(named_weights(kept=[adapters]))
    pieces = Pieces(tokenizer)
    model = Infiller(backbone, adapters, checkpoint[OUTPUTS], pieces.gap)
    tables = Tables.of_run(run)
    reader = Reader(model, pieces)
    words = Tokenizer(run.config["facts"]["tokenizer"]["rule"])
    return InfillEditor(
        tables=tables,
        pieces=pieces,
        propose=Proposer(tables, pieces, Filler(model), words),
        reader=reader,
        mover=Mover(model, pieces),
        confidence=_confidence(run, int(checkpoint["step"]), tables, reader),
    )


def _confidence(run: RunFolder, step: int, tables: Tables, reader: Reader) -> Confidence:
    if run.has(RANKING_FILE):
        stored = run.read_json(RANKING_FILE)
        if stored["model_step"] == step:
            return Confidence(**stored["confidence"])
    note("Fitting the confidence on the run's dev text.")
    dev = [run.read_rows(f"data/sentiment.dev.{style}") for style in STYLES]
    return fit_confidence(dev, tables, reader)


def store_confidence(run: RunFolder, confidence: Confidence) -> None:
    step = Checkpoint.latest(run).progress["step"]
    run.write_json(RANKING_FILE, {"model_step": step, "confidence": dataclasses.asdict(confidence)})
