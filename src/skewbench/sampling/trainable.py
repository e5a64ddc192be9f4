"""Trainable Undersampling (Peng et al., 2019)."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from skewbench.errors import SkewbenchError, unknown
from skewbench.sampling.arguments import Scoring, check_count
from skewbench.sampling.base import RowSampler
from skewbench.sampling.problem import Problem
from skewbench.sampling.search.ledger import check_limits
from skewbench.sampling.search.loop import reinforce
from skewbench.sampling.search.training import Reward, prepare_plus, prepare_published

_VARIANTS: dict[str, Any] = {"plus": prepare_plus, "published": prepare_published}


@dataclass(eq=False, repr=False)
class TrainableUnderSampler(RowSampler):
    """Learn, by REINFORCE, which training rows give a classifier its best score.

    Rows of any class may be dropped. Ctrl-C ends the search and keeps the best subset so far.

    Give it the same classifier, with the same seed, as the one that follows it. Labels may be of
    any type. Rows come back in their order, as the array, sparse matrix, list of texts or pandas,
    Polars or Arrow table that they came in. `sample_weight` reaches the classifier, or a
    pipeline's last step, and `groups` also comes by scikit-learn's metadata routing.

    Parameters
    ----------
    estimator : classifier, optional
        Any scikit-learn classifier; by default logistic regression. Unset seeds are fixed.
    scoring : str or callable, default="mcc"
        One of skewbench's metric names, one of scikit-learn's, or a scorer.
    max_fits : int, default=2000
        The budget. Every model that the sampler fits counts.
    variant : {"plus", "published"}, default="plus"
        `published` is the paper's GRU. `plus` gives each contested row a logit of its own, and
        starts afresh when it has settled with 2,000 fits or more left.
    reward : {"auto", "smoothed", "training", "out_of_fold"}, default="auto"
        Where a subset's model is scored: on the training rows, as in the paper; on those and on
        points around them that a forest has labelled; or on the folds of `cv`. `auto` is
        `smoothed` for the `plus` variant on finite numbers in at most 2,000 columns with one of
        skewbench's metrics, and else `training`.
    subset : {"best", "likeliest"}, default="best"
        Return the best-rewarded subset seen, or the likelier action at each row (Eq. 9).
    episodes : int, default=10
        Subsets for each update.
    learning_rate : float, optional
        By default 0.3 for `plus` and 0.001 for `published`.
    contested : int, default=300
        `plus` only: how many rows of each class get their own logit.
    hidden : int, optional
        `published` only: GRU units; by default 25, or 50 above 100,000 rows.
    n_components : int, default=100
        `published` only: the policy reads this many principal components of wider data.
    curriculum : bool, optional
        `published` only: show the policy a growing share of the negatives. By default it is on,
        but for a form that adds them at random only above 20,000 rows.
    form : {"mixed", "code", "text"} or dict, default="mixed"
        `published` only: train as the authors' `code` does, or as the paper's `text` says.
        `mixed` is the code with standardised inputs, and a dict changes some of its options, as in
        `{"gated": True}`.
    cv : int, splitter or list of (train, test) indices, default=3
        For `reward="out_of_fold"`.
    max_seconds : float, optional
        Stop at the first update after this much wall-clock time.
    patience : int, optional
        Stop after this many fits without a better subset.
    pos_label : optional
        Of two classes, the positive one; by default the rarer.
    n_jobs : int, optional
        Workers for the fits. The result does not depend on it.
    verbose : bool, default=False
        Show a progress bar.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    sample_indices_ : ndarray
        The kept rows' positions, in increasing order.
    likeliest_indices_ : ndarray
        The same for Eq. 9's subset, which may lack a class (None after Ctrl-C).
    likeliest_usable_ : bool
        Whether the classifier can be fitted on those rows.
    best_score_, likeliest_score_ : float
        The reward of the best subset, and of Eq. 9's (None after Ctrl-C). The search has tuned
        these upwards, so they are no estimate of the score on new data.
    reward_ : str
        The reward that was used.
    history_ : dict of ndarray
        After each update: `fits`, `seconds`, the episodes' mean `reward`, and the `best` so far.
    n_fits_ : int
    stop_reason_ : {"max_fits", "max_seconds", "patience", "interrupted"}

    Notes
    -----
    In the `plus` variant, the model of all rows picks the contested rows. Easy positives stay, and
    easy negatives share one rate, which a tenth of the budget scans; keeping every row is a
    candidate too. A search has settled when 300 fits, or half as many as the best subset took,
    bring no better one. Every other fresh start takes steps three times as long.

    The `smoothed` reward's points lie along the lines between neighbours of one class, and keep
    the data's share of positives. Their soft labels come from 60 extremely randomised trees and a
    logistic regression, whose 61 fits count against the budget. The real rows weigh more as the
    data grows: half of the total at 400 positives or at 20,000 negatives.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(500, weights=[0.9], random_state=0)
    >>> sampler = TrainableUnderSampler(scoring="f1", max_fits=200, random_state=0)
    >>> X_kept, y_kept = sampler.fit_resample(X, y)
    >>> len(y_kept) < len(y), sampler.n_fits_
    (True, 200)
    """

    estimator: Any = None
    _: KW_ONLY
    scoring: Scoring = "mcc"
    max_fits: int = 2000
    variant: Literal["plus", "published"] = "plus"
    reward: Reward = "auto"
    subset: Literal["best", "likeliest"] = "best"
    episodes: int = 10
    learning_rate: float | None = None
    contested: int = 300
    hidden: int | None = None
    n_components: int = 100
    curriculum: bool | None = None
    form: str | Mapping[str, Any] = "mixed"
    cv: Any = 3
    max_seconds: float | None = None
    patience: int | None = None
    pos_label: Any = None
    n_jobs: int | None = None
    verbose: bool = False
    random_state: Any = None

    def _select(self, problem: Problem, groups: Any) -> np.ndarray:
        if self.variant not in _VARIANTS:
            raise unknown("variant", str(self.variant), _VARIANTS)
        if self.subset not in ("best", "likeliest"):
            raise unknown("subset", str(self.subset), ("best", "likeliest"))
        check_count(self.episodes, "episodes", least=2)
        check_limits(self)
        search, policy = _VARIANTS[self.variant](self, problem, groups)
        final = reinforce(policy, search, self.episodes)
        likeliest, score = final or (None, None)
        self.likeliest_score_: float | None = score
        self.likeliest_indices_ = None if likeliest is None else np.flatnonzero(likeliest)
        self.likeliest_usable_ = likeliest is not None and search.reward.can_fit(likeliest)
        best = search.record(self)
        if self.subset == "best" or likeliest is None:
            return best
        if not self.likeliest_usable_:
            raise SkewbenchError(
                'The likeliest subset (Eq. 9) drops a whole class. Use subset="best", or raise '
                "max_fits."
            )
        return np.flatnonzero(likeliest)
