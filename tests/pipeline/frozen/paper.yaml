datasets: [vehicle, checkerboard_5]
methods: [org, rus, nearmiss, cluster, tomek, enn, allknn, ros, smote, adasyn, class_weight, hard_mining, cost_sensitive, easy_ensemble, balance_cascade, eus, rl, random_search, tu_plus]
runs: 2
max_fits: 40
grid_size: 2
show_selection: false
