"""Where a sweep keeps its results in a run's folder, and what its curves are called."""

FOLDER = "sweep"
RESULTS = f"{FOLDER}/sweep.json"
# The settings that a sweep may vary, each with what it adds to the name of its curve.
KNOBS = {"temperature": "", "latent_scale": ", scale of z", "top_p": ", top-p"}


def samples_file(knob: str, value: float) -> str:
    return f"{FOLDER}/samples-{knob}-{value}.txt"


def curve_name(system: str, knob: str) -> str:
    return system + KNOBS[knob]
