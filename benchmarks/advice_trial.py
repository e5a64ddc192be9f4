"""One call of `compare` for benchmarks/advice.py, in the public names that every release has.

python benchmarks/advice_trial.py FILE    FILE is a pickle of training rows, new rows and arguments
"""

import json
import sys
import time
import warnings

import pandas as pd
from sklearn.metrics import average_precision_score, matthews_corrcoef

import skewbench


def main(file: str) -> None:
    train, new, arguments = pd.read_pickle(file)
    warnings.simplefilter("ignore")  # new rows beyond the training ranges are expected
    started = time.process_time()
    result = skewbench.compare(train, "label", positive="1", progress=False, **arguments)
    seconds = time.process_time() - started
    pair = ":".join(result.decision.chosen.key)
    ours = result if pair == "own:rare_event" else result.decide(pick="rare_event")
    found = {"pair": pair, "seconds": seconds}
    for prefix, model in (("", result.model), ("rare_event ", ours.model)):
        found[f"{prefix}AP"] = average_precision_score(new.label, model.predict_proba(new)[:, 1])
        found[f"{prefix}MCC"] = matthews_corrcoef(new.label, model.predict(new))
    print(json.dumps(found))


if __name__ == "__main__":
    main(sys.argv[1])
