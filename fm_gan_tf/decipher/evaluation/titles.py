"""What the scores are called in tables and in TensorBoard."""

SCORE_TITLES = {
    "accuracy": "accuracy",
    "accuracy_without_unk": "without <unk>",
    "key_recovered": "key recovered",
    "fluency": "fluency",
    "familiar_pairs": "familiar pairs",
}


def tag_of(score: str) -> str:
    """A score's name in TensorBoard, which sorts by name and so shows accuracy first."""
    if score == "accuracy":
        return "accuracy/decipher"
    if score == "word_match":  # A translation's.
        return score
    return f"held_out/{score}"
