# What `skewbench compare` runs on a user's file.
protocol: heldout
methods: [org, threshold, class_weight, rus, smote, tu_plus]
default_classifiers: [logistic, boosting]
max_fits: 640
grid_size: 3
adjust:
  # Weights make a boosting fit about four times slower, so it tries only equal classes.
  - {classifiers: [boosting], methods: [class_weight], grid_size: 1}
