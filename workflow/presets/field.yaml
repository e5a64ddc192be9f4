# Strong learners, and the classic remedies on top of one, on data from the field.
protocol: heldout
datasets: [field_binary, field_multiclass]
classifiers: [
  logistic, forest, extra_trees, full_tree, lightgbm_default, xgboost_default, catboost_default,
  lightgbm]
methods: [
  org, class_weight, rus, nearmiss, tomek, enn, ros, smote, adasyn, borderline_smote, smote_enn,
  spe, balanced_forest, rusboost, flaml, rare_event]
default_metrics: [average_precision, mcc] # many classes have macro-F1 and balanced accuracy
folds: 3
inner_folds: 2
grid_size: 2
members: 100
define:
  datasets:
    credit_fraud: {metrics: [average_precision, mcc]}
adjust:
  - {classifiers: [logistic, forest, extra_trees, xgboost_default], only: [org]}
  - {classifiers: [lightgbm_default, catboost_default], only: [org, class_weight], grid_size: 1}
  - {datasets: [field_binary], classifiers: [lightgbm_default, catboost_default], only: [org]}
  - {datasets: [field_multiclass], classifiers: [lightgbm], only: [org, class_weight, rus, smote],
     grid_size: 1}
  # As its authors run it: 100 unpruned trees, on equal classes.
  - {classifiers: [full_tree], only: [spe], grid_size: 1}
  - {classifiers: [lightgbm], only: [org, class_weight, rus, nearmiss, tomek, enn, ros, smote,
                                     adasyn, borderline_smote, smote_enn]}
  - {datasets: [credit_fraud, diabetes_readmission, flight_cancelled, norway_auto_claim],
     methods: [smote_enn],
     skip: "It seeks every row's neighbours, which takes too long above 90,000 rows."}
