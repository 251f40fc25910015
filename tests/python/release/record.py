"""Records the samples. Run it with release 0.1.0 installed, and never with later code:

PYTHONPATH=tests/python python -m release.record

Pickles hold the paths of their robot files, so run it from a copy in a folder of no consequence.
"""

import lzma
import pickle

from release import digest
from release.runs import RUNS
from release.stored import STORED


def main():
    results = {name: digest.digest(run()) for name, run in RUNS.items()}
    pickles = {name: pickle.dumps(stored.make(), protocol=4) for name, stored in STORED.items()}
    for name, stored in STORED.items():
        results[f"stored {name}"] = digest.digest(stored.use(pickle.loads(pickles[name])))
    digest.save_results(results)
    digest.PICKLES.write_bytes(lzma.compress(pickle.dumps(pickles, protocol=4)))


if __name__ == "__main__":
    main()
