# What `skewbench compare` runs on a user's table.
protocol: heldout
methods: [org, class_weight, rus, rare_event]
default_classifiers: [logistic, lightgbm]
max_fits: 640
# Equal classes only: every pair's threshold is tuned, which does most of what a ratio would.
grid_size: 1
