"""The paper's RL baseline: REINFORCE on the classifier's own weights."""

from skewbench.classifiers.reinforced import ReinforcedClassifier
from skewbench.evaluate.methods.task import Fitted, Task

STEPS = 500


def fit(task: Task) -> Fitted:
    """A budget below 500 fits shortens it to as many gradient steps."""
    steps = min(STEPS, task.max_fits)
    model = ReinforcedClassifier(
        task.classifier, scoring=task.metric, steps=steps, pos_label=1, random_state=task.seed
    ).fit(task.X, task.y)
    return Fitted(model, model.n_fits_, len(task.y), message=f"{steps} gradient steps.")
