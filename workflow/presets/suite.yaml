# Held-out scores on many data sets. The paper's own keep their published classifiers.
protocol: heldout
datasets: [suite, further_suite, vehicle, page_blocks, sms_spam, retinopathy, credit_fraud]
methods: [
  org, threshold, class_weight, rus, smote, random_search, tu, tu_plus,
  rus_bagging, spe, tu_bagging, rare_event]
default_classifiers: [logistic, tree, boosting, forest, lightgbm]
default_metrics: [mcc, average_precision]
max_fits: 640 # leaves every search at least 600 after its final fits
grid_size: 5
define:
  datasets:
    credit_fraud: {metrics: [average_precision]}
    page_blocks: {classifiers: {svm_rbf: {params: {C: 100, gamma: 0.01}}}}
adjust:
  - {classifiers: [boosting], only: [org, class_weight, threshold]}
  - {classifiers: [forest, lightgbm], only: [org]}
