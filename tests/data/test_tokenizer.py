import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fm_gan_tf.data.rows import tokenised
from fm_gan_tf.data.tokenizer import Tokenizer, detokenize, spaced
from fm_gan_tf.messages import UserError

CHINESE = Path(__file__).parents[1] / "fixtures" / "inputs" / "chinese.txt"


@pytest.mark.parametrize(
    ("line", "tokens"),
    [
        ("The food was great!", "the food was great !"),
        ("i do n't pay _num_ in the u.s. .", "i do n't pay _num_ in the u.s. ."),
        ("(Well, no.)", "( well , no . )"),
        ("Wow ! Cheap, quick, and good.", "wow ! cheap , quick , and good ."),
        ("It was cold. Never again !", "it was cold . never again !"),
        ("Dr. Li paid $1,000.50 at 9:30... :)", "dr. li paid $1,000.50 at 9:30 ... :)"),
        ("a 9 oz. steak .", "a 9 oz. steak ."),
        ("¿Qué? Dijo «no».", "¿ qué ? dijo « no » ."),
        ("好吃。 真的、很好", "好吃 。 真的 、 很好"),
        ("„Ja“—it\u2019s good…", "„ ja “ — it\u2019s good …"),
        ("terrible😡😡 👍🏽ok", "terrible 😡 😡 👍🏽 ok"),
        ("horrible,the bland...the worst.Never", "horrible , the bland ... the worst . never"),
        ("see https://a.b/c?d example.com", "see https://a.b/c?d example.com"),
        ("यह अच्छा है।", "यह अच्छा है ।"),
    ],
)
def test_words_rule_splits_raw_text_and_leaves_tokens_alone(line, tokens):
    assert Tokenizer("words", lowercase=True)(line) == tokens.split()


@given(st.lists(st.sampled_from([*"a1.,!?;()\"«»。¿—'  ", "dr", "u.s"]), max_size=12).map("".join))
def test_words_rule_loses_nothing_and_is_stable(line):
    tokens = Tokenizer("words")(line)
    assert "".join(tokens) == line.replace(" ", "")
    assert Tokenizer("words")(" ".join(tokens)) == tokens


def test_detokenize_attaches_punctuation():
    tokens = ["i", "do", "n't", "(", "really", ")", "know", ",", "no", "."]
    assert detokenize(tokens) == "i don't (really) know, no."


@pytest.mark.parametrize(
    "line", ["¿Qué? ¡No…", "好吃。真的、很好", "Well, no.", '"Ah, sir," said he.', "“Go,” he said."]
)
def test_join_closes_up_what_the_rule_parted(line):
    assert Tokenizer("words").join(Tokenizer("words")(line)) == line


def test_characters_keep_the_spaces_between_words():
    letters = Tokenizer("characters", spaces=True)
    assert letters.join(tokens := letters("Golden  Honey")) == "Golden Honey"
    assert letters(" ".join(tokens)) == tokens


@pytest.mark.parametrize(
    "tokens", ["i do n't go .", "i don ' t go .", "i don 't go .", "i don't go ."]
)
def test_raw_text_is_divided_as_the_corpus_is(tokens):
    assert Tokenizer("words", True).spelled("I don\u2019t go.", tokens.split()) == tokens.split()
    assert detokenize(tokens.split()) == "i don't go."


@pytest.mark.parametrize(
    ("tokens", "line"),
    [
        ("`` hello '' he said", '"hello" he said'),
        ("he said , `` do n't go . ''", 'he said, "don\'t go."'),
        ("no , '' he said , `` not", 'no," he said, "not'),
    ],
)
def test_detokenize_knows_which_way_penn_quotes_face(tokens, line):
    assert detokenize(tokens.split()) == line


@pytest.mark.parametrize("rule", ["words", "whitespace", "characters", "nltk"])
def test_line_breaks_are_tokens_that_survive_storing_and_joining(rule):
    poem = "Roses are red,\nso are you\n\nthe end"
    tokenizer = Tokenizer(rule, spaces=True, breaks=True)
    tokens = tokenizer(poem)
    assert tokenizer.join(tokens) == poem
    assert " ".join(tokens).split() == tokens
    assert tokenizer(" ".join(tokens)) == tokenizer(spaced(tokens)) == tokens


@pytest.mark.parametrize("rule", ["words", "whitespace", "characters", "nltk"])
@pytest.mark.parametrize("learnt", ["i don't go", "i don\u2019t go"])
def test_a_curly_apostrophe_is_spelled_as_the_corpus_has_it(rule, learnt):
    tokens = Tokenizer(rule)(learnt)
    assert Tokenizer(rule).spelled("i don\u2019t go", tokens) == tokens


def test_text_without_spaces_is_scored_by_characters_and_never_trained_on_as_words(cli):
    files = [f"--input_file={CHINESE}", f"--reference_file={CHINESE}"]
    streams = cli("--task=generate --mode=score", files)
    assert streams.err.count("--tokenizer=characters") == 1
    chosen = cli("--task=generate --mode=score --tokenizer=characters", files)
    assert json.loads(streams.out) == json.loads(chosen.out)
    assert json.loads(chosen.out)["bleu_4"] == 1
    assert not chosen.err
    with pytest.raises(UserError, match="--tokenizer=characters"):
        tokenised(CHINESE.read_text("utf-8").splitlines(), Tokenizer("words"))


def test_chinese_that_is_divided_into_words_gets_no_warning(capsys):
    assert len(Tokenizer()("中华人民共和国 很 大 。")) == 4
    assert not capsys.readouterr().err
