import json
import runpy
from pathlib import Path

import nbclient
import nbformat
import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


def read(name):
    return nbformat.read(EXAMPLES / f"{name}.ipynb", as_version=4)


def test_the_loss_notebook_learns_its_dictionary_and_reloads():
    """In this process, since a kernel would spend most of the test importing TensorFlow."""
    names = {}
    for cell in read("fmd_loss").cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    assert names["learned"] == names["dictionary"]
    assert names["reloaded"].loss.get_config() == names["model"].loss.get_config()


def test_the_keras_example_learns_its_whole_grammar():
    names = runpy.run_path(str(EXAMPLES / "fm_gan_in_keras.py"))
    grammatical = [sample for sample in names["samples"] if sample in names["SENTENCES"]]
    assert len(grammatical) > 0.95 * len(names["samples"]) and len(set(grammatical)) == 8


@pytest.mark.slow
def test_the_corpus_notebook_compares_two_models_that_have_learned():
    notebook = nbclient.execute(read("own_corpus"))
    assert "image/png" in notebook.cells[-2].outputs[-1].data
    for name in ("mle", "fm_gan"):
        assert json.loads(Path(f"runs/notebook/{name}/metrics.json").read_text())["bleu_4"] > 0.6
