import json

import pytest
from etils import epath
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fm_gan_tf import storage
from fm_gan_tf.data import ciphergan_records as records
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import SPECIAL, Vocabulary
from fm_gan_tf.messages import UserError

WORDS = st.one_of(st.sampled_from(SPECIAL), st.text(min_size=1, max_size=4))
IDS = st.lists(st.lists(st.integers(1, 300), min_size=1, max_size=6), min_size=2, max_size=6)
VOCABULARY = Vocabulary(tuple(map(str, range(301))))
QUICK = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])


@given(st.lists(st.lists(WORDS, max_size=5), max_size=5))
def test_a_stored_vocabulary_gives_any_text_back(rows):
    made = Vocabulary.from_text(rows, SPECIAL)
    stored = Vocabulary.from_json(json.loads(json.dumps(made.to_json())))
    ids = made.encode(rows)
    assert stored.decode(ids) == rows
    assert (ids.ids >= len(SPECIAL)).all()


@QUICK
@given(IDS, st.integers(1, 3))
def test_records_give_each_domain_its_own_half(rows, shards):
    paths = [epath.Path(f"shard{i}") for i in range(shards)]
    backwards = [row[::-1] for row in rows]
    contents = records.format_records(Sentences.of(rows), Sentences.of(backwards), shards, True, 0)
    storage.write_all(dict(zip(paths, contents, strict=True)))
    plain, cipher = records.read_records(paths, VOCABULARY, VOCABULARY, unpaired=True)
    assert sorted(map(list, plain)) == sorted(rows[::2])
    assert sorted(map(list, cipher)) == sorted(backwards[1::2])


@QUICK
@given(IDS, st.integers(0, 10_000))
def test_any_altered_byte_of_a_record_file_is_noticed(rows, place):
    path, text = epath.Path("shard"), Sentences.of(rows)
    content = bytearray(records.format_records(text, text, 1, True, 0)[0])
    content[place % len(content)] ^= 1
    path.write_bytes(bytes(content))
    with pytest.raises(UserError, match="shard"):
        records.read_records([path], VOCABULARY, VOCABULARY, unpaired=True)
