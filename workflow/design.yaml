# What the reports say of our methods' design. `datasets` takes names and groups.
# Add to it whenever a method is redesigned, or an evaluation set is run again.
shaped:
  - methods: [tu_plus, tu_bagging]
    datasets: [development, vehicle, page_blocks, sms_spam, credit_fraud]
    title: the suite's design sets, synthetic data and training scores of the paper's data sets
  - methods: [rare_event]
    datasets: [field_development, multiclass_development, rare_development, events_development,
               development, sms_spam]
    title: the design sets of the field and the suite, SMS spam and synthetic data

# The sets on which the features of an entity's past were designed.
history: [ad_click_install, card_payments, currency_attack, disk_failure, retail_return]

# `before` counts the runs that came before our methods were last revised.
runs:
  - title: the suite's evaluation sets
    datasets: [evaluation]
    before: 3
    remark: >-
      TU+ and TU bagging followed a design that ranked behind TU and SPE there. The rule that a
      search keeps the default threshold also came later, and helps them. The six rarest were
      also tried with RareEventClassifier, which trailed there and was then revised on other sets.
  - title: the field's first evaluation sets
    datasets: [field_evaluation, multiclass_evaluation, covid_test_events]
    before: 1
  - title: the field's further evaluation sets
    datasets: [bank_failure, coup_next_year, email_purchase, life_policy_claim, rare_plant_presence,
               sales_report_fraud, strike_engine_shutdown, tornado_death, tv_churn]
    before: 0
    remark: >-
      One later change to RareEventClassifier, made on generated data, acts only above 800,000 rows,
      which none of these sets has.
