# Strong learners, and the classic remedies on top of one, on data from the field.
protocol: heldout
datasets: [field_binary, field_multiclass]
classifiers: [
  logistic, tree, forest, extra_trees, full_tree, lightgbm_default, xgboost_default,
  catboost_default, lightgbm, lightgbm_onehot]
methods: [
  org, class_weight, rus, nearmiss, tomek, enn, ros, smote, adasyn, borderline_smote, smote_enn,
  spe, balanced_forest, rusboost, rare_event, tu_plus, tu_bagging]
default_metrics: [average_precision, mcc] # many classes have macro-F1 and balanced accuracy
inner_folds: 2
grid_size: 2
members: 100
define:
  datasets:
    credit_fraud: {metrics: [average_precision, mcc]}
adjust:
  # Those with more than 50,000 rows.
  - {datasets: [credit_fraud, diabetes_readmission, fleet_claim, flight_cancelled, motorcycle_claim,
                norway_auto_claim, diamond_cut, gss_work_status, shuttle, ad_click_install,
                card_payments, disk_failure, email_purchase, life_policy_claim, retail_return,
                tornado_death], folds: 3}
  - {datasets: [fleet_claim_events], folds: 2} # it has three years
  # A booster grows a tree for each of its 21 classes, so it costs more than any of those.
  - {datasets: [portal_rodent_species], folds: 3}
  - {classifiers: [forest, extra_trees, xgboost_default, yours], only: [org]}
  - {classifiers: [lightgbm_default, catboost_default], only: [org, class_weight], grid_size: 1}
  - {datasets: [field_binary], classifiers: [lightgbm_default, catboost_default], only: [org]}
  # A remedy and its baseline read one encoding. Yours may make up rows, so they read one-hot.
  - {classifiers: [lightgbm], only: [org, class_weight, rus, nearmiss, tomek, enn, ros]}
  - {classifiers: [lightgbm_onehot], only: [org, smote, adasyn, borderline_smote, smote_enn, yours]}
  - {datasets: [field_multiclass], classifiers: [lightgbm, lightgbm_onehot],
     only: [org, class_weight, rus, smote, yours], grid_size: 1}
  # As its authors run it: 100 unpruned trees, on equal classes.
  - {classifiers: [full_tree], only: [spe], grid_size: 1}
  # The searches go with the classifiers that have compiled fits, which many classes lack.
  - {classifiers: [logistic, tree], only: [org, tu_plus, tu_bagging]}
  - {methods: [tu_plus, tu_bagging], max_fits: 640, members: 10}
  # On one fold logistic regression does not converge, so it has no compiled fit there.
  - {datasets: [diabetes_readmission], classifiers: [logistic], max_seconds: 180}
  - {datasets: [field_multiclass], classifiers: [logistic, tree], only: [org, tu_plus], max_fits: 100}
  - {datasets: [credit_fraud, diabetes_readmission, flight_cancelled, norway_auto_claim],
     methods: [smote_enn],
     skip: "It seeks every row's neighbours, which takes too long above 90,000 rows."}
  - {datasets: [hiv_compounds], classifiers: [logistic], methods: [tu_plus, tu_bagging],
     skip: "Logistic regression has no compiled fit on 1,617 columns, so a fold takes over ten minutes."}
  - {datasets: [portal_rodent_species], classifiers: [catboost_default],
     skip: "One fit takes about 40 CPU minutes with these 21 classes."}
