"""Without torch and numba, every estimator imports, and those that need one say so."""

import subprocess
import sys

SCRIPT = """
import sys

class Absent:
    def find_spec(self, name, path, target):
        if name in ("torch", "numba"):
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Absent())

from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

from skewbench import BalanceCascadeClassifier, CostSensitiveClassifier, ReinforcedClassifier
assert not {"imblearn", "skewbench.reward.subset"} & set(sys.modules)

from skewbench import *
from skewbench.errors import SkewbenchError
from skewbench.models.head import TwoLayerHead

X, y = make_classification(60, weights=[0.8], random_state=0)
for model in (
    CostSensitiveClassifier(n_weights=3),
    TrainableUnderSampler(GaussianNB(), max_fits=10),
    TrainableUnderSampler(max_fits=10),
    TrainableUnderSampler(GaussianNB(), variant="published"),
    CostSensitiveClassifier(scoring="roc_auc"),
    ReinforcedClassifier(),
    TwoLayerHead(),
):
    try:
        model.fit(X, y)
        print("fitted")
    except SkewbenchError as error:
        print(error)
"""


def test_only_the_fits_that_use_torch_or_numba_ask_for_them():
    lines = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).splitlines()
    expected = ["fitted", "fitted", "numba", "torch", "torch", "torch", "torch"]
    for line, word in zip(lines, expected, strict=True):
        assert word in line
