# The suite's families in two halves. Methods are designed on the development half alone.
# It holds the nine families that prototypes had seen (ecoli, glass, haberman, page-blocks, pima,
# vehicle, vowel, winequality, yeast) and, of the rest but mammography, the five whose names have
# the lowest SHA-256. Each field data set is a family of its own; they follow the suite's.
# The suite's `shuttle` is cut from the rows of `statlog_shuttle`, which served only to design the
# handling of many classes.
development: [
  cleveland, ecoli, glass, haberman, kddcup, led7digit, page-blocks, pima, segment, thyroid,
  vehicle, vowel, winequality, yeast,
  credit_fraud, card_payments,
  cran_check_failure, email_spam, fleet_claim, flight_cancelled, hiv_compounds, lending_club,
  motorcycle_claim, nass_crash_death, polish_bankruptcy, seismic_bumps, vehicle_claim_fraud,
  ad_click_install, car_theft_claim, code_comment_debt, currency_attack, disk_failure,
  retail_return,
  bird_strike_effect, hpc_job_length, portal_rodent_species, statlog_shuttle, white_wine_quality]
evaluation: [
  abalone, arrhythmia, car, flare, kr-vs-k, letter_img, mammography, new-thyroid,
  optical_digits, pen_digits, poker, shuttle, wisconsin, yeast_ml8,
  covid_test, diabetes_readmission, infant_pneumonia, mortgage_denied, norway_auto_claim,
  online_shoppers, police_stop_search, pulsar_htru2, resume_callback, stackoverflow_remote,
  wilms_relapse,
  bank_failure, coup_next_year, email_purchase, life_policy_claim, rare_plant_presence,
  sales_report_fraud, strike_engine_shutdown, tornado_death, tv_churn,
  crash_severity, diamond_cut, fetal_health, gss_work_status, steel_plate_faults]
