import random

from hypothesis import given
from hypothesis import strategies as st

from fm_gan_tf.data.rows import hold_out


@given(st.lists(st.lists(st.sampled_from("abAB"), min_size=1, max_size=3), min_size=1, max_size=60))
def test_a_line_and_its_repeats_stay_on_one_side_in_any_order(rows):
    def spelled(side):
        return {"".join(row).lower() for row in side}

    kept, held = hold_out(rows, 0.2, 100)
    assert sorted(kept + held) == sorted(rows) and not spelled(kept) & spelled(held)
    assert kept and bool(held) == (len(spelled(rows)) > 1)
    assert spelled(hold_out(random.Random(0).sample(rows, len(rows)), 0.2, 100)[1]) == spelled(held)


def test_the_share_is_met_although_one_line_is_most_of_the_text():
    rows = [["great"]] * 900 + [[str(n)] for n in range(100)]
    assert len(hold_out(rows, 0.05, 1000)[1]) == 50
