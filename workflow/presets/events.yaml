# What the past of an entity adds: each model with and without history, forward in time.
protocol: heldout
datasets: [events]
history_ablation: true
classifiers: [lightgbm, catboost_default, lightgbm_default]
methods: [org, class_weight, rus, smote, rare_event]
default_metrics: [average_precision, "amount_saved:0:0.02"]
folds: 3
inner_folds: 2
grid_size: 1 # the remedies make the classes equal
define:
  datasets:
    card_payments: {metrics: [average_precision, "amount_saved:0:10/day"]}
adjust:
  - {datasets: [fleet_claim_events], folds: 2} # it has three years
  - {classifiers: [lightgbm, catboost_default], only: [org]}
