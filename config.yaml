# Change anything here, or on the command line:
#   snakemake --cores 8 --config preset=paper datasets=vehicle,sms_spam methods=org,tu
# docs/configuration.md lists every key.

# quick: the paper's experiment with few fits, and then a small held-out leaderboard.
# paper: that experiment in full. rare: the leaderboard of rare events.
preset: quick

# Each of these replaces the preset's value.
# datasets: [vehicle, page_blocks]
# methods: [org, rus, smote, tu, tu_plus]
# classifier: selected
# protocol: heldout
# runs: 20
# top: 5
# max_fits: 2000
# seed: 0
# outdir: results/mine

# Your own data sets, methods and classifiers; see docs/extending.md.
# define:
#   datasets:
#     churn: {file: churn.csv, target: left}
#   methods:
#     borderline: {estimator: imblearn.over_sampling.BorderlineSMOTE, grid: {k_neighbors: [3, 5]}}
