import csv
import statistics
from pathlib import Path

import pytest

import fm_gan_tf
from fm_gan_tf import searching
from fm_gan_tf.commands import TASKS

pytestmark = pytest.mark.usefixtures("few_steps")

SEARCH = "--task=decipher --mode=search --vocab_size=30 --sample_length=6 --output_dir=search"


def test_a_search_trains_each_combination_once_and_chooses_without_the_answers(cli):
    command = f"{SEARCH} --vary=method=frequency,word_fmd --vary=seed=0,1"
    table = cli(command).out.splitlines()
    rows = list(csv.DictReader(Path("search/search.csv").read_text().splitlines()))
    assert [row["best"] for row in rows] == ["False", "False", "True", "True"]
    scores = [fm_gan_tf.Run(row["output_dir"]).metrics["accuracy"] for row in rows]
    assert max(scores[:2]) < min(scores[2:])
    assert table[0].split() == ["method", "runs", "validation_pair_match", "accuracy", "fluency"]
    assert " ".join(table[1].split()[5:8]) == (
        f"{statistics.mean(scores[:2]):.4f} ± {statistics.stdev(scores[:2]):.4f}"
    )
    Path(rows[3]["output_dir"], "metrics.json").unlink()  # as if it had been stopped
    again = cli(command)
    assert again.out.splitlines() == table and again.err.count("Scoring") == 1


def test_a_run_that_diverges_is_reported_and_the_others_go_on():
    tiny = {"method": "mle", "hidden_size": 4, "jit_compile": False, "num_samples": 2}
    vary = {"learning_rate": [1e30, 0.01]}
    report = fm_gan_tf.search("generate", vary, dataset="demo", train_steps=20, **tiny)
    assert [row["best"] for row in report] == [False, True] and "1 diverged" in str(report)
    assert "Best by validation_nll: --learning_rate=0.01" in str(report)


def trial(size, validation, test, data="same"):
    scores = {"validation_nll": validation, "nll_test": test}
    return searching.Trial({"hidden_size": size}, f"run{size}", data, scores)


def test_test_scores_have_no_say_and_other_data_is_not_compared():
    report = searching._report([trial(1, 2.0, 9.0), trial(2, 3.0, 1.0)], TASKS["generate"])
    assert [row["best"] for row in report] == [True, False]
    report = searching._report([trial(1, 2.0, 9.0), trial(2, 3.0, 1.0, "other")], TASKS["generate"])
    assert not any(row["best"] for row in report) and "change the data" in str(report)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "--vary is needed"),
        ("--vary=seed", "lacks values"),
        ("--vary=sed=1,2", "Did you mean"),
        ("--vary=seed=1,x", "seed"),
        ("--vary=learning_rate=0.1,0", "above 0"),
        ("--vary=top_k=1,2", "--top_k has no effect"),
        ("--vary=output_dir=a,b", "cannot vary"),
        ("--vary=seed=0,1 --corpus_file=-", "not stdin or a pipe"),
    ],
)
def test_a_mistake_shows_before_any_run_starts(cli, flags, message):
    assert message in cli.error(SEARCH, flags) and not Path("search").exists()


def test_a_users_file_in_the_way_is_found_before_any_run_starts(cli):
    Path("search").mkdir()
    Path("search/search.csv").write_text("mine")
    assert "left alone" in cli.error(SEARCH, "--vary=seed=0,1")
    assert [path.name for path in Path("search").iterdir()] == ["search.csv"]
