# The pairs of `skewbench compare`. The rule `advise` also calls that command for a user's table.
protocol: heldout
methods: [org, class_weight, rus, rare_event]
default_classifiers: [logistic, lightgbm]
max_fits: 640
# Equal classes only: every pair's threshold is tuned, which does most of what a ratio would.
grid_size: 1
