"""Where a sweep's results lie in a run folder."""

FOLDER = "sweep"
RESULTS = f"{FOLDER}/sweep.json"


def samples_file(temperature: float) -> str:
    return f"{FOLDER}/samples-{temperature}.txt"
