preset: suite
datasets: [haberman]
classifiers: [logistic, tree]
methods: [org, threshold, class_weight, rus, smote, random_search, tu_plus, rus_bagging, spe, tu_bagging]
metrics: [mcc]
folds: 2
inner_folds: 2
members: 3
max_fits: 120
grid_size: 2
