# How the paper learns from each of its data sets. Keys are those of a data set's entry.
vehicle: &vehicle
  metrics: [gmean]
  scaling: robust
  classifiers:
    svm_rbf: {params: {C: 100, gamma: auto}} # auto is 1/18 here
vehicle_uci: *vehicle
page_blocks: &page_blocks
  metrics: [mcc]
  scaling: robust
  classifiers:
    svm_rbf: {params: {C: 100, gamma: 0.01}}
    mlp: {}
page_blocks_uci: *page_blocks
credit_fraud:
  metrics: [auprc_trapezoid, average_precision]
  scaling: none
  standardise: [Amount] # raw, it would decide every distance between rows
  classifiers:
    tree: {params: {max_depth: 4}}
sms_spam:
  metrics: [f0.5]
  scaling: none
  text_terms: words
  classifiers:
    logistic: {title: "logistic regression, C=10", params: {C: 10}}
    logistic_c100:
      {title: "logistic regression, C=100", estimator: logistic, params: {C: 100}}
retinopathy:
  metrics: [roc_auc]
  classifiers:
    mlp: {title: two-layer head, grid: {alpha: [1, 10, 30, 60, 100, 150]}, warm: true}
two_gaussians:
  metrics: [f1]
  scaling: none
  classifiers:
    logistic: {params: {C: 10, tol: 1.0e-4}} # scikit-learn's default, as in the paper
    svm_linear: {params: {C: 1000}}
    knn: {params: {n_neighbors: 7}}
    tree: {params: {max_depth: 3}}
checkerboard_5: &checkerboard
  metrics: [f1_macro]
  scaling: none
  classifiers:
    svm_rbf: {params: {C: 10000, gamma: 0.5}}
checkerboard_10: *checkerboard
checkerboard_25: *checkerboard
checkerboard_50: *checkerboard
