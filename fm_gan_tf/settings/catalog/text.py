"""The flags that say which text to read, and how."""

from fm_gan_tf.settings.flag import Flag

FLAGS = [
    Flag("vocab_size", int, "Most frequent words to keep.", at_least=1),
    Flag(
        "max_vocab_size", int, "Refuse a larger vocabulary than this.", at_least=1, may_change=True
    ),
    Flag(
        "max_tokens",
        int,
        "Refuse an item with more tokens than this.",
        at_least=1,
        may_change=True,
    ),
    Flag("encoding", str, "Encoding of the text files that are not in UTF-8.", may_change=True),
    Flag(
        "max_line_length", int, "Longest line accepted, in characters.", at_least=1, may_change=True
    ),
    Flag(
        "text_column",
        str,
        "The column of text in a CSV, TSV or JSON Lines file, unless it is named text.",
        may_change=True,
    ),
    Flag(
        "whole_lines",
        bool,
        "Read each whole line as text, even in a file that looks like a table.",
        may_change=True,
    ),
    Flag(
        "split_sentences",
        bool,
        "Read running text, such as a book: join its wrapped lines, and split it into sentences.",
        may_change=True,
    ),
    Flag(
        "dataset",
        str,
        "A named data set. demo, oracle and brown_w200 need no download.",
        may_change=True,
    ),
    Flag("data_dir", str, "Folder that holds the data set's files.", may_change=True),
    Flag(
        "train_file", str, "Text to learn from. In scoring, it measures copying.", may_change=True
    ),
    Flag(
        "test_file",
        str,
        "Text to score against; a tenth of --train_file by default.",
        may_change=True,
    ),
    Flag(
        "tokenizer",
        str,
        "How lines split. words sets punctuation apart, characters suits Chinese, and Texygen "
        "used nltk.",
        choices=("words", "whitespace", "characters", "nltk"),
    ),
    Flag(
        "lowercase",
        bool,
        "Fold case. Scoring does so by default if only some of the text has capitals.",
    ),
]
