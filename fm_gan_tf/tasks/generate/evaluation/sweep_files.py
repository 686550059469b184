"""Where a sweep's results lie in a run folder."""

FOLDER = "sweep"
RESULTS = f"{FOLDER}/sweep.json"


def samples_file(knob: str, value: float) -> str:
    return f"{FOLDER}/samples-{knob}-{value}.txt"


def curve_name(system: str, knob: str) -> str:
    return system if knob == "temperature" else f"{system}, scale of z"
