# What `skewbench compare` runs on a user's file.
protocol: heldout
methods: [org, threshold, class_weight, rus, smote, tu_plus]
default_classifiers: [logistic, boosting]
max_fits: 640
grid_size: 3
