# The leaderboard of rare events: the evaluation sets with under 3% positives.
protocol: heldout
# From the suite come the sets of real records, and of a family the rarest. Its poker hands and chess
# endgames are as rare, but are enumerated from the rules of a game.
datasets: [rare_evaluation, mammography, abalone_19]
classifiers: [
  logistic, forest, lightgbm_default, lightgbm, lightgbm_onehot, lightgbm_small, catboost_default,
  catboost]
methods: [
  org, class_weight, rus, ros, smote, logistic_average, tu, tu_plus, tu_bagging, balanced_forest,
  chimeraboost, ebm, autogluon, rare_event]
default_metrics: [average_precision, mcc]
folds: 3
inner_folds: 2
train_rows: 20000
grid_size: 2
max_fits: 100
define:
  datasets:
    # Each row stands alone. The preset `events` adds the past of these entities.
    bank_failure: {entity: [], drop: [failed, bank]}
    coup_next_year: {entity: [], drop: [gwcode]}
    life_policy_claim: {entity: [], drop: [policy.ID, holder_key]}
adjust:
  - {classifiers: [logistic, forest, lightgbm_default, catboost_default, catboost, yours],
     only: [org]}
  # A remedy and its baseline read one encoding. Yours may make up rows, so they read one-hot.
  - {classifiers: [lightgbm], only: [org, class_weight, rus, ros]}
  - {classifiers: [lightgbm_onehot], only: [org, smote, logistic_average, yours]}
  # The paper's claim, with a booster that a search can afford to fit a hundred times. A search
  # runs anew for each metric, so it gets the first only.
  - {classifiers: [lightgbm_small], only: [org, class_weight, rus, smote, tu, tu_plus, tu_bagging]}
  - {classifiers: [lightgbm_small], metrics: [mcc], only: [org, class_weight, rus, smote]}
  - {methods: [autogluon], members: 5}
  - {methods: [ebm], members: 8}
