# The paper's experiment in full: the mean of the top 5 of 20 runs.
protocol: paper
datasets: [
  vehicle, page_blocks, credit_fraud, sms_spam, retinopathy, two_gaussians,
  checkerboard_5, checkerboard_10, checkerboard_25, checkerboard_50]
methods: [
  org, rus, nearmiss, cluster, tomek, enn, allknn, ros, smote, adasyn,
  class_weight, hard_mining, cost_sensitive, easy_ensemble, balance_cascade, eus, rl,
  random_search, tu, smote_tu, adasyn_tu, tu_plus]
runs: 20
top: 5
max_fits: 2000
define:
  datasets:
    page_blocks: {metrics: [mcc, gmean]} # G-mean is for the SVM notes' comparison
    credit_fraud: {metrics: [auprc_trapezoid]} # the report gives average precision beside it
adjust:
  - {datasets: [two_gaussians, checkerboard_5, checkerboard_10, checkerboard_25, checkerboard_50],
     only: [org, rus, random_search, tu, tu_plus]}
  - {datasets: [page_blocks], metrics: [gmean], only: [org, rus, class_weight, hard_mining]}
  - {datasets: [page_blocks], classifiers: [mlp], metrics: [gmean], only: [org]}
  - {datasets: [page_blocks], classifiers: [mlp], only: [org, cost_sensitive, rl, tu]}
  # The four tasks on which the paper reports TU.
  - {datasets: &real [vehicle, page_blocks, sms_spam, credit_fraud],
     classifiers: &theirs [svm_rbf, logistic_c100, tree], methods: [tu, random_search], max_fits: 20000}
  - {datasets: *real, classifiers: *theirs, methods: [smote_tu, adasyn_tu], max_fits: 5000}
  - {datasets: [credit_fraud], methods: [tu_plus], max_fits: 10000}
  - {datasets: [two_gaussians], methods: [tu], max_fits: 500}
  # Credit fraud's ratio is 578, and its tree does best just below that, where a log-spaced grid has
  # no points and a fit takes seconds. These ratios cover the ranges in the authors' code.
  - {datasets: [credit_fraud], methods: [rus, nearmiss], ratios: [1, 10, 100, 400, 450, 500, 550]}
  - {datasets: [credit_fraud], methods: [ros, smote, adasyn], ratios: [64, 144, 289]}
  - {datasets: [credit_fraud], methods: [easy_ensemble, balance_cascade], ratios: [490]}
  - {datasets: [credit_fraud], methods: [hard_mining], grid_size: 6}
