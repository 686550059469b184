"""--method=translate: another language as a cipher, read from two unrelated texts."""
