# A small held-out leaderboard that needs no download. The preset quick ends with it.
protocol: heldout
# Of each evaluation family that comes with the install and has under 20% positives, one set.
datasets: [
  poker-8-9_vs_6, kr-vs-k-zero_vs_eight, abalone-17_vs_7-8-9-10, flare-F, shuttle-c0-vs-c4,
  new-thyroid2]
classifiers: [logistic, lightgbm_default]
methods: [org, class_weight, rus, tu_plus, rare_event]
default_metrics: [average_precision]
folds: 3
inner_folds: 2
grid_size: 1
max_fits: 200
adjust:
  - {classifiers: [logistic], only: [org, tu_plus]}
  - {classifiers: [lightgbm_default], only: [org, class_weight, rus]}
