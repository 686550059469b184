"""The flags of --task=decipher --mode=solve."""

import os

from fm_gan_tf import storage
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError
from fm_gan_tf.modes import Mode, Room
from fm_gan_tf.runs.run_folder import check_outside_runs
from fm_gan_tf.settings import Options, Settings


class SolveSettings(Settings):
    """--mode=solve"""

    symbols: str | None = None
    time_limit: float = 30.0
    seed: int = 0


class SolveFiles(Settings):
    """--mode=solve: the files"""

    input_file: str = "-"
    output_file: str = "-"
    plain_file: str | None = None
    report_file: str | None = None


def _files(options: Options) -> SolveFiles:
    if options.any_given("cipher_file"):
        raise UserError("--mode=solve reads its cipher from --input_file, not --cipher_file.")
    files = options.take(SolveFiles())
    if files.output_file != "-":
        check_outside_runs(files.output_file, "output_file")
    if not files.report_file:
        return files
    if files.report_file != "-":
        check_outside_runs(files.report_file, "report_file")
    if _real_path(files.output_file) == _real_path(files.report_file):
        raise UserError(
            "--output_file and --report_file must differ. By default the reading goes to stdout."
        )
    return files


def _real_path(path: str) -> str:
    return os.path.realpath(storage.path_of(path))


ROOM = Room(
    package="fm_gan_tf.solver",
    modes={"solve": Mode("solving:solve_file", _files, TextReader(), SolveSettings())},
    other_groups=[SolveFiles()],
    examples=["--task=decipher --mode=solve --input_file=secret.txt"],
    everyday={
        "Solving a short cipher (with --input_file, and --plain_file if it is not English)": [
            (SolveSettings(), "symbols time_limit"),
            (SolveFiles(), "report_file"),
        ]
    },
)
