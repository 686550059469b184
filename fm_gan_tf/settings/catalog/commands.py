"""The flags that choose a command, and name what it reads and writes."""

from fm_gan_tf.settings.flag import Flag

FLAGS = [
    Flag(
        "task",
        str,
        "What to work on; a run knows its own.",
        choices=("decipher", "generate", "style_transfer"),
    ),
    Flag("mode", str, "What to do; each task lists its modes."),
    Flag("vary", str, "FLAG=VALUE,VALUE: the values to try. Give it for each flag."),
    Flag(
        "inputs",
        str,
        "The runs or files, with commas; each PATH or NAME=PATH. For rating_summary, the filled "
        "sheets.",
    ),
    Flag(
        "output_dir",
        str,
        "The folder to write in, or of the run to use; runs/TASK-METHOD by default.",
        lasts=False,
    ),
    Flag("method", str, "The task's first method by default.", lasts=False),
    Flag(
        "input_file",
        str,
        "The text to read; - is stdin. To score transfers, NAME stands for NAME.0 and NAME.1.",
    ),
    Flag("output_file", str, "Where to write the text; - is stdout."),
    Flag("detokenize", bool, "Write text as it is printed, not tokens with spaces."),
    Flag("export_dir", str, "A new folder for the model and its vocabulary."),
    Flag(
        "export_format",
        str,
        "The model's format; ciphergan is for decipher runs.",
        choices=("keras", "saved_model", "ciphergan"),
    ),
    Flag("seed", int, "Seed of every random choice.", at_least=0, below=2**31),
    Flag(
        "overwrite_output",
        bool,
        "Start again, replacing the run in --output_dir.",
        may_change=True,
        lasts=False,
    ),
    Flag(
        "reference_file",
        str,
        "Real text to score against. For transfers: people's rewrites, named as --input_file is, "
        "with commas.",
    ),
]
