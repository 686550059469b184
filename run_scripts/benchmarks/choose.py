"""Times choosing a tenth of a pool, and its memory. Run it on an idle machine.

The peer is one pass over the cosines between the pool and the references, which is the least that
any method of nearest neighbours takes.
"""

import argparse
import resource
import time
from pathlib import Path

import fm_gan_tf
from fm_gan_tf.metrics.features import Features

REFERENCES = 10_000
POOL = 100_000
_ROWS_AT_ONCE = 2000


def nearest_neighbours(pool: list[str], references: list[str]) -> None:
    features = Features([line.split() for line in references])
    for first in range(0, len(pool), _ROWS_AT_ONCE):
        points = features([line.split() for line in pool[first : first + _ROWS_AT_ONCE]])
        (points @ features.references.T).argmax(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, help=f"a file of at least {POOL:,} sentences")
    parser.add_argument("references", type=Path, help=f"a file of at least {REFERENCES:,}")
    options = parser.parse_args()
    pool = options.pool.read_text().splitlines()[:POOL]
    references = options.references.read_text().splitlines()[:REFERENCES]

    for size in (POOL // 10, POOL):
        start = time.process_time()
        fm_gan_tf.choose(pool[:size], references, size // 10)
        ours = time.process_time() - start
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{size // 10:,} of {size:,}: {ours:.0f} CPU seconds, {gigabytes:.2f} GB so far")
    start = time.process_time()
    nearest_neighbours(pool, references)
    peer = time.process_time() - start
    print(f"nearest neighbours: {peer:.0f} CPU seconds; choosing takes {ours / peer:.1f} times")


if __name__ == "__main__":
    main()
