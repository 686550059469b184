"""The flags of style transfer."""

from fm_gan_tf.settings.flag import Flag

FLAGS = [
    Flag("style0_file", str, "Text in one style, a line each.", may_change=True),
    Flag("style1_file", str, "Text in the other.", may_change=True),
    Flag("style_names", str, "Names for styles 0 and 1, such as formal,casual.", may_change=True),
    Flag(
        "pretrained_model",
        str,
        "The BART that --method=infill starts from: a Hugging Face name, or a folder.",
    ),
    Flag(
        "marker_threshold",
        float,
        "Strength from which a transfer hides its source's markers; above 1, none.",
        above=0,
    ),
    Flag(
        "critic_input",
        str,
        "What the critics read: the decoder's states (Professor Forcing), its words, or both.",
        choices=("states", "words", "both"),
    ),
    Flag(
        "marker_noise",
        float,
        "Chance of hiding the words that most mark a style.",
        at_least=0,
        at_most=1,
    ),
    Flag("word_noise", float, "Chance of hiding any other word.", at_least=0, at_most=1),
    Flag(
        "back_translation_weight",
        float,
        "Weight of recovering a sentence from its transfer.",
        at_least=0,
    ),
    Flag(
        "ramp_steps",
        int,
        "Steps over which the losses on transfers reach their weights.",
        at_least=1,
    ),
    Flag(
        "beam_size",
        int,
        "Hypotheses to keep; 1 is greedy.",
        at_least=1,
        at_most=100,
        may_change=True,
    ),
    Flag(
        "edit_search",
        bool,
        "Make a few small edits, not the network's own rewrite; the default.",
        may_change=True,
    ),
    Flag(
        "strength",
        float,
        "How much to change, from 0 (nothing) to 1. Above the default, 0.5, it returns rewrites "
        "that are probably bad.",
        at_least=0,
        at_most=1,
        may_change=True,
    ),
    Flag(
        "num_candidates",
        int,
        "Rewrites to give for each line, best first, with tabs.",
        at_least=1,
        at_most=100,
    ),
    Flag("keep", str, "Words that must not be changed, with commas."),
    Flag("confidence", bool, "After each rewrite, a tab and the chance that it is good."),
    Flag("target_style", str, "The style to write: 0, 1 or its name."),
    Flag(
        "judge_dir",
        str,
        "Folder that keeps them, so that they are trained once.",
        may_change=True,
        lasts=False,
    ),
    Flag(
        "judge_model",
        str,
        "A pretrained classifier to judge style as well: a Hugging Face name, or a folder.",
        may_change=True,
        lasts=False,
    ),
    Flag(
        "fluency_model",
        str,
        "A pretrained language model to judge fluency, named alike.",
        may_change=True,
        lasts=False,
    ),
    Flag("classifier_steps", int, "Most steps of the classifier.", at_least=1, may_change=True),
]
