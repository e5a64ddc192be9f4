"""From any method's fitted model to a portable one, which can be stored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from skewbench.classifiers.balance_cascade import BalanceCascadeClassifier
from skewbench.classifiers.cost_sensitive import CostSensitiveClassifier
from skewbench.classifiers.differentiable import Network
from skewbench.classifiers.ensemble import SubsetEnsemble
from skewbench.classwise import one_hot
from skewbench.errors import NotApplicable
from skewbench.evaluate.methods.all_rows import WithOffsets
from skewbench.evaluate.methods.own_models import LogOdds
from skewbench.metrics import ranking_scores
from skewbench.models.boosters import Booster
from skewbench.models.portable import (
    EachClass,
    Kernel,
    Layers,
    Neighbours,
    PortableModel,
    Sum,
    as_bytes,
)
from skewbench.models.trees import CatBoostTrees, Forest, LightGBMTrees, XGBoostTrees

_CHECKED_ROWS = 2000


def export(model: Any, X: np.ndarray) -> PortableModel:
    """Raise NotApplicable unless the scorer gives the model's own scores on some of `X`."""
    some = X[:: 1 + len(X) // _CHECKED_ROWS]
    try:
        scorer = _scorer(model, X.mean(axis=0))
        theirs, ours = ranking_scores(model, some), scorer.scores(some)
    except AttributeError as error:  # it is none of the kinds below
        raise NotApplicable(f"A {type(model).__name__} cannot be stored.") from error
    # Rows at the edge of a split or of a neighbourhood may round to its other side.
    if ours.shape != theirs.shape or np.isclose(ours, theirs, rtol=1e-4, atol=1e-5).mean() < 0.99:
        raise NotApplicable(f"A {type(model).__name__} with these settings cannot be stored.")
    return scorer


def _scorer(model: Any, means: np.ndarray) -> PortableModel:
    many = len(getattr(model, "classes_", ())) > 2

    def squashed(odds: PortableModel) -> PortableModel:
        """Two classes keep their decision function, if they have one."""
        wanted = many or not hasattr(model, "decision_function")
        return Sum([odds], [1.0], link="sigmoid") if wanted else odds

    match model:
        case LogOdds():
            return squashed(model.model.scorer_)
        case WithOffsets():
            return _scorer(model.model, means)
        case TunedThresholdClassifierCV():
            return _scorer(model.estimator_, means)
        case Booster() if trees := _booster(model.model_):
            return squashed(trees)
        case CostSensitiveClassifier():
            return Sum([_scorer(model.estimator_, means)], [1.0], -model.threshold_)
        case SubsetEnsemble():
            return _ensemble(model, means)
        case SVC() if many:
            raise NotApplicable("An SVM of many classes cannot be stored.")
        case Network():
            return Layers([w for w, _ in model.layers], [b for _, b in model.layers], means)
        case SVC(kernel="rbf"):
            weights, intercept = model.dual_coef_[0], float(model.intercept_[0])
            return Kernel(model.support_vectors_, weights, float(model._gamma), intercept)
        case KNeighborsClassifier():
            y = one_hot(model._y, len(model.classes_)) if many else model._y
            return Neighbours(model._fit_X, y, model.n_neighbors)
    if hasattr(model, "network_"):
        return _scorer(model.network_, means)
    if forest := _forest(model):
        return squashed(forest) if hasattr(model, "decision_function") else forest
    odds = _booster(model) or (
        Layers(model.coefs_, model.intercepts_, means)
        if hasattr(model, "coefs_")
        else Layers([model.coef_.T], [np.atleast_1d(model.intercept_)], means)
    )
    return squashed(odds)


def _ensemble(model: SubsetEnsemble, means: np.ndarray) -> PortableModel:
    members = [_scorer(member, means) for member in model.estimators_]
    shares = [1 / len(members)] * len(members)
    has_margin = hasattr(model.estimators_[0], "decision_function")
    if getattr(model, "voting", None) == "hard":
        return Sum(members, shares, link="vote", cut=0.0 if has_margin else 0.5)
    if len(model.classes_) > 2:
        return Sum(members, shares)
    offset = 0.0
    if isinstance(model, BalanceCascadeClassifier):
        offset = -float(np.mean(model.thresholds_)) if model.cut == "thresholds" else -0.5
    return Sum(members, shares, offset, "sigmoid" if has_margin else "none")


def _booster(model: Any) -> PortableModel | None:
    """The log-odds of a booster library's own model."""
    match type(model).__module__.partition(".")[0]:
        case "lightgbm":
            return LightGBMTrees.of(getattr(model, "booster_", model))
        case "xgboost":
            return XGBoostTrees(as_bytes(model.get_booster().save_raw("ubj")))
        case "catboost":
            return CatBoostTrees(as_bytes(model._serialize_model()))
    return None


def _forest(model: Any) -> PortableModel | None:
    if isinstance(model, HistGradientBoostingClassifier):
        each = list(
            map(_boosted, zip(*model._predictors, strict=True), model._baseline_prediction.flat)
        )
        return each[0] if len(each) == 1 else EachClass(each)
    members = [_last(member) for member in getattr(model, "estimators_", [model])]
    if not all(hasattr(member, "tree_") for member in members):
        return None
    classes = len(model.classes_)
    values = [member.tree_.value[:, 0] / len(members) for member in members]
    if isinstance(model, AdaBoostClassifier):
        shares = model.estimator_weights_ / model.estimator_weights_.sum() / (classes - 1) ** 2
        votes = (classes * one_hot(own.argmax(axis=1), classes) - 1 for own in values)
        sides = 2 if classes == 2 else 1  # the score of two is their difference
        values = [sides * share * vote for share, vote in zip(shares, votes, strict=False)]
    values = [own[:, 1] for own in values] if classes == 2 else values
    trees = [
        (np.c_[tree.children_left, tree.children_right], tree.feature, tree.threshold, own)
        for tree, own in zip((member.tree_ for member in members), values, strict=True)
    ]
    return _joined(trees, 0.0, "float32")


def _boosted(predictors: Sequence[Any], baseline: float) -> PortableModel:
    trees = [
        (
            np.where(own["is_leaf"], -1, np.array([own["left"], own["right"]], int)).T,
            *(own[name] for name in ("feature_idx", "num_threshold", "value")),
        )
        for own in (predictor.nodes for predictor in predictors)
    ]
    return _joined(trees, float(baseline), "float64")


def _last(member: Any) -> Any:
    return member[-1] if isinstance(member, Pipeline) else member


def _joined(trees: Sequence[tuple[np.ndarray, ...]], offset: float, precision: str) -> Forest:
    sizes = [len(tree[0]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children, columns, thresholds, values = map(np.concatenate, zip(*trees, strict=True))
    children = np.where(children < 0, -1, children + np.repeat(roots, sizes)[:, None])
    return Forest(roots, children.astype(np.int32), columns, thresholds, values, offset, precision)
