"""The terms of the score by which the search finds its candidates."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Weights:
    """They were tuned on Yelp's dev text."""

    # Times the log probability of the target style, once its log odds are lowered by the margin.
    style: float = 0.9
    margin: float = 3.0
    # Times the log probability under that style's trigram model.
    fluency: float = 0.8
    # For each edit, and more for one that only adds or only removes.
    edit: float = -3.2
    insertion: float = -4.0
    deletion: float = -0.5
    # For each word removed or added. Rarity is minus its log frequency. Plainness is 0 for a
    # full marker of the style that goes or comes, else up to 1. Content is their product.
    removed_word: float = -0.5
    removed_rarity: float = -0.2
    removed_plain: float = -0.5
    removed_content: float = -1.0
    removed_style: float = 3.0
    added_word: float = -0.5
    added_rarity: float = 0.2
    added_content: float = -0.7
    added_style: float = 2.5
    # For being offered by the transport plan, by the gap's neighbours, or by the network.
    partner: float = 0.6
    filler: float = 0.1
    network: float = 1.0
    # A marker must lean this share as far as the sentence's strongest does, at strength 0. The
    # share falls to 0 at strength 1.
    faint_share: float = 0.9
