import re
from pathlib import Path

from fm_gan_tf.main import help_text

ROOT = Path(__file__).parent.parent


def test_api_example_learns():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["losses"][-1] < names["losses"][0] / 5


def test_every_flag_in_the_manual_exists():
    of_other_programs = {"help", "logdir", "parts", "data", "jobs", "runs", "force", "no"}
    known = set(re.findall(r"--(\w+)", help_text())) | of_other_programs
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        named = set(re.findall(r"(?<![\w-])--([a-z]\w+)", page.read_text()))
        assert {name for name in named - known if name.removeprefix("no") not in known} == set(), (
            page
        )
