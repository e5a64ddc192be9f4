# The paper's experiment with few fits, and with fewer runs on costlier data.
protocol: paper
datasets: [
  vehicle, page_blocks, credit_fraud, sms_spam, retinopathy, two_gaussians,
  checkerboard_5, checkerboard_10, checkerboard_25, checkerboard_50]
methods: [
  org, rus, nearmiss, cluster, tomek, enn, allknn, ros, smote, adasyn,
  class_weight, hard_mining, cost_sensitive, easy_ensemble, balance_cascade, eus, rl,
  random_search, tu, smote_tu, adasyn_tu, tu_plus]
leaderboard: true
runs: 3
top: 1
max_fits: 200
grid_size: 4
selection_rows: 10000
costly_selection_rows: 1000
define:
  datasets:
    page_blocks: {metrics: [mcc, gmean]} # G-mean is for the SVM notes' comparison
adjust:
  - {datasets: [two_gaussians, checkerboard_5, checkerboard_10, checkerboard_25, checkerboard_50],
     only: [org, rus, random_search, tu, tu_plus]}
  - {datasets: [page_blocks], metrics: [gmean], only: [org, rus, class_weight, hard_mining]}
  - {datasets: [page_blocks], classifiers: [mlp], metrics: [gmean], only: [org]}
  - {datasets: [page_blocks], classifiers: [mlp], only: [org, cost_sensitive, rl, tu]}
  - {datasets: [vehicle], runs: 20, top: 5}
  - {datasets: [page_blocks, sms_spam, checkerboard_25, checkerboard_50], runs: 2}
  - {datasets: [two_gaussians, retinopathy, credit_fraud], runs: 1}
  - {datasets: [page_blocks], classifiers: [mlp], runs: 1, max_fits: 100}
  - {datasets: [credit_fraud], max_fits: 100, grid_size: 3}
  - {datasets: [credit_fraud], methods: [ros, smote, adasyn, class_weight], grid_size: 2}
