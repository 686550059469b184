"""The package from Python. Every flag is a keyword, and a mistake raises `ValueError`.

Where a flag names a file of text, such as `train_file`, the keyword `train_text` takes its lines.
TensorFlow is imported only by the calls that need it.
"""
