"""--mode=solve and fm_gan_tf.solve, as a user meets them."""

import dataclasses
import io
import itertools
import json
import random
import re
import string
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fm_gan_tf
from fm_gan_tf.data import demo
from fm_gan_tf.messages import UserError
from fm_gan_tf.solver import kernels, solving
from fm_gan_tf.solver.config import SolveSettings

ROOT = Path(__file__).parents[2]
INPUTS = ROOT / "tests" / "fixtures" / "inputs"
SOLVE = "--task=decipher --mode=solve --report_file=report.json"
FERRY, MILL = (
    (INPUTS / f"{name}.truth").read_text() for name in ("cryptogram_190", "vigenere_punctuated")
)
ALPHABET = string.ascii_lowercase


def letters(text):
    return re.sub("[^a-z]", "", text.lower())


def ids(text):
    return np.array([ALPHABET.index(letter) for letter in letters(text)])


def spell(numbers):
    return "".join(ALPHABET[number % 26] for number in numbers)


def accuracy(reading, truth):
    return np.mean(ids(reading) == ids(truth))


def report():
    return json.loads(Path("report.json").read_text())


@pytest.mark.parametrize(
    ("name", "kind", "key"),
    [
        ("caesar_15", "shift", 7),
        ("vigenere_punctuated", "vigenere", "harbor"),
        ("cryptogram_190", "substitution", None),
    ],
)
def test_a_cipher_is_read_with_its_case_and_punctuation(cli, name, kind, key):
    cipher, truth = INPUTS / f"{name}.cipher", (INPUTS / f"{name}.truth").read_text()
    output = cli(SOLVE, [f"--input_file={cipher}"])
    assert output.out == truth
    key = key or dict(zip(letters(cipher.read_text()), letters(truth), strict=True))
    assert (report()["kind"], report()["key"], report()["solved"]) == (kind, key, True)
    assert "Solved" in output.err and kind in output.err


def test_beaufort_in_groups_of_five():
    cipher = spell(np.resize(ids("lantern"), len(ids(FERRY))) - ids(FERRY)).upper()
    solution = fm_gan_tf.solve(" ".join(re.findall(".{1,5}", cipher)))
    assert (solution.kind, solution.key) == ("beaufort", "lantern")
    assert solution.text == " ".join(re.findall(".{1,5}", letters(FERRY).upper()))


def test_periodic_substitution():
    plain, rng = ids(FERRY + MILL), np.random.default_rng(0)
    keys = np.array([rng.permutation(26) for _ in range(3)])
    solution = fm_gan_tf.solve(spell(keys[np.arange(len(plain)) % 3, plain]))
    assert (solution.kind, len(solution.key), solution.solved) == ("periodic_substitution", 3, True)
    assert accuracy(solution.text, FERRY + MILL) > 0.98


@pytest.mark.parametrize("separator", [" ", ", ", "-"])
def test_several_numbers_may_mean_one_letter(separator):
    numbers = ids(MILL) + 26 * np.random.default_rng(0).integers(2, size=len(ids(MILL)))
    solution = fm_gan_tf.solve(separator.join(map(str, numbers)))
    assert (solution.kind, solution.solved) == ("homophonic", True)
    assert solution.key["4"] == solution.key["30"] == "e"
    assert accuracy(solution.text, MILL) > 0.98


def test_signs_stand_for_letters(cli):
    plain = re.sub("[^a-z ]", "", FERRY.lower())
    Path("cipher").write_text(
        plain.translate(str.maketrans(ALPHABET, "0123456789;:*()?!†‡¶aAbBcC"))
    )
    assert cli(SOLVE, "--input_file=cipher").out == plain + "\n"


def test_a_long_cipher_is_read_to_its_end():
    """The search sees only its opening, which here has no q."""
    plain = (MILL * 4 + FERRY).lower()
    key = str.maketrans(ALPHABET, spell(np.random.default_rng(0).permutation(26)))
    assert fm_gan_tf.solve(plain.translate(key)).text == plain


@pytest.mark.parametrize(
    "cipher",
    [
        spell(np.random.default_rng(0).integers(26, size=120)),
        "".join(letters(FERRY)[column::7] for column in (3, 0, 5, 1, 6, 2, 4)),
        "abc" * 30,
        "Xq",
    ],
    ids=["random", "transposition", "repetition", "too_short"],
)
def test_it_says_when_it_has_failed(cli, cipher):
    Path("cipher").write_text(cipher)
    assert "Not solved" in cli(SOLVE, "--input_file=cipher --time_limit=1").err
    assert report()["solved"] is False and report()["confidence"] < 0.5


@pytest.mark.parametrize(
    ("name", "kind", "key"),
    [
        ("a1z26", "a1z26", None),
        ("morse", "morse", None),
        ("rot47", "rot47", None),
        ("affine_short", "affine", [11, 6]),
        ("alnum_vigenere", "vigenere", "maple"),
        ("autokey", "autokey", "maple"),
        ("key_counts_spaces", "vigenere, whose key counts every character", "maple"),
        ("key_restarts", "vigenere, whose key restarts on each line", "winter"),
        ("plain_header", "vigenere", "maple"),
        ("lost_letter", "vigenere", "harbor"),
    ],
)
def test_puzzles_as_people_bring_them_are_read_exactly(name, kind, key):
    cipher, truth = ((INPUTS / f"{name}.{x}").read_text().strip() for x in ("cipher", "truth"))
    solution = fm_gan_tf.solve(cipher)
    assert (solution.text, solution.kind, solution.key, solution.solved) == (truth, kind, key, True)
    assert len(solution.changes) == (name == "lost_letter")


def enciphered(text, keyword):
    cipher = iter(spell(ids(text) + np.resize(ids(keyword), len(ids(text)))))
    return re.sub("[a-z]", lambda _: next(cipher), text.lower())


def test_two_messages_under_two_keys_and_a_heading_on_the_same_line():
    solution = fm_gan_tf.solve(enciphered(FERRY, "maple") + enciphered(MILL, "lantern"))
    assert solution.text == (FERRY + MILL).lower() and solution.solved
    assert [solution.key, *(x["key"] for x in solution.changes)] == ["maple", "lantern"]
    solution = fm_gan_tf.solve("read this message: " + enciphered(MILL, "lantern"))
    assert (solution.text, solution.key) == ("read this message: " + MILL.lower(), "lantern")


def test_a_reading_that_breaks_is_not_solved_and_the_place_is_named():
    noise = " ".join(spell(np.random.default_rng(n).integers(26, size=n)) for n in range(2, 10))
    solution = fm_gan_tf.solve(enciphered(f"{' '.join(MILL.split())}\n{noise}", "maple"))
    assert not solution.solved and re.fullmatch("line 2, .* to line 2, .*", solution.breaks)


def test_letters_that_only_a_code_has_are_named():
    solution = fm_gan_tf.solve((INPUTS / "ctf_flag.cipher").read_text())
    assert solution.solved and solution.unsettled == ("t", "u")


def test_a_vigenere_of_sixty_thousand_letters():
    plain = "\n".join(demo.sentences(1800, None, 0))
    assert fm_gan_tf.solve(enciphered(plain, "maple")).text == plain


@pytest.mark.parametrize("size", [32, 33])
def test_russian_keeps_its_alphabet_in_its_own_order(size):
    ring = "".join(map(chr, range(0x430, 0x450))).replace("ж", "ёж"[33 - size :])
    rng, words = (
        np.random.default_rng(0),
        sorted(set(" ".join(demo.sentences(99, None, 0)).split())),
    )
    made = {x: "".join(rng.choice(list(ring), len(x) + 1)) for x in words}
    lines = [" ".join(map(made.get, line.split())) for line in demo.sentences(1000, None, 0)]
    plain, shifts = " ".join(lines[:5]), itertools.cycle([3, 9, 20])
    cipher = re.sub(r"\w", lambda x: ring[(ring.index(x[0]) + next(shifts)) % size], plain)
    assert fm_gan_tf.solve(cipher, plain_text="\n".join(lines[5:])).text == plain


def test_a_shift_needs_nothing_compiled():
    program = (
        "import sys, fm_gan_tf; print(fm_gan_tf.solve('IYPUNAOLYLKSHTWAVAOLOVBZL').text);"
        "sys.exit('numba' in sys.modules or 'scipy' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "BRINGTHEREDLAMPTOTHEHOUSE\n"


def test_kernels_compile_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CompileResultCacheImpl._locator_classes", [])
    assert kernels.compiled(lambda x: x + 1)(1) == 2


def test_another_language_and_alphabet(cli):
    cyrillic = "".join(map(chr, range(0x430, 0x430 + 26)))
    lines = [x.translate(str.maketrans(ALPHABET, cyrillic)) for x in demo.sentences(1000, None, 0)]
    Path("plain").write_text("\n".join(lines[10:]))
    truth = " ".join(lines[:10])
    Path("cipher").write_text(truth.translate(str.maketrans(cyrillic, ALPHABET[::-1])))
    assert cli(SOLVE, "--input_file=cipher --plain_file=plain").out == truth + "\n"
    assert report()["solved"]


def test_the_search_ends_when_its_clock_passes_the_limit():
    cipher = " ".join(map(str, np.random.default_rng(0).integers(80, size=300)))
    clock = itertools.count(step=10.0).__next__
    solution = solving.solve(cipher, None, SolveSettings("tokens", time_limit=25), clock=clock)
    assert solution.out_of_time and not solution.solved
    assert len(solution.text.split()) == 300


def test_a_seed_gives_the_same_reading_and_leaves_the_callers_generators_alone():
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    first, second = (fm_gan_tf.solve("Qzv xwpk bn rqzv tmma", seed=5) for _ in range(2))
    assert dataclasses.replace(first, seconds=0) == dataclasses.replace(second, seconds=0)
    assert random.getstate() == python_state
    np.testing.assert_equal(np.random.get_state(), numpy_state)


def test_stdin_to_a_file(cli, monkeypatch):
    typed = b"\xef\xbb\xbfIypun aol\r\nylk\xc2\xa0shtw.\r\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    assert cli("--task=decipher --mode=solve --output_file=read.txt").out == ""
    assert Path("read.txt").read_text() == "Bring the\nred lamp.\n"


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("12 7 33", "--symbols=letters", "--symbols=tokens"),
        (("ab" * 500 + "\n") * 2001, "", "more than 2,000,000 symbols"),
        (" ".join(map(str, range(1001))), "--symbols=tokens", "the limit is 1,000"),
        ("Iypun", "--plain_file=cipher", "needs at least 2,000"),
        ("Iypun", "--cipher_file=cipher", "--input_file"),
        ("Iypun", "--output_file=./report.json", "must differ"),
        ("Iypun", "--output_file=cipher", "--input_file"),
        ("Iypun", "--train_steps=5", "has no effect"),
    ],
    ids=range(8),
)
def test_mistakes_get_one_message_and_lose_nothing(cli, content, flags, message):
    Path("cipher").write_text(content)
    assert message in cli.error(SOLVE, "--input_file=cipher", flags)
    assert Path("cipher").read_text() == content and not Path("report.json").exists()


@settings(max_examples=15)
@given(st.text(max_size=12), st.sampled_from(["letters", "characters", "tokens"]))
def test_any_text_is_read_or_refused(text, symbols):
    try:
        solution = fm_gan_tf.solve(text, symbols=symbols, time_limit=0.01)
    except UserError as error:
        assert "The cipher has no" in str(error)
    else:
        assert 0 <= solution.confidence <= 1
        assert len(solution.text.split()) == len(text.split())


def test_the_example_in_the_manual_runs_without_tensorflow():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/solve.md").read_text(), re.DOTALL)
    program = f"{example}\nimport sys; sys.exit('tensorflow' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert printed.stdout.decode().splitlines() == re.findall("# (.*)", example)


@pytest.mark.parametrize(
    ("name", "least"),
    [("goldbug", 0.99), ("zodiac408", 0.98), ("zodiac340", 0.98), ("beale2", 0.9)],
)
def test_famous_ciphers(real_data, name, least):
    cipher, truth = ((real_data / f"ciphers/{name}.{x}").read_text() for x in ("cipher", "truth"))
    solution = fm_gan_tf.solve(cipher)
    assert solution.solved and accuracy(solution.text, truth) >= least
