"""Text, vocabularies, ciphers and data sets."""
