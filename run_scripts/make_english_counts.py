"""Makes the English counts of --mode=solve from a folder of books, each a .txt.xz file."""

import argparse
import lzma
from pathlib import Path

from fm_gan_tf import storage
from fm_gan_tf.solver import counts

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("books", type=Path)
    files = sorted(parser.parse_args().books.glob("*.txt.xz"))
    text = "\n".join(lzma.decompress(file.read_bytes()).decode() for file in files)
    target = storage.path_of(counts.__file__).parent / "english" / "counts.npz"
    storage.write(target, counts.Counts.of(text).pack())
    print(f"{len(files)} books gave {target}, of {target.stat().length:,} bytes.")
