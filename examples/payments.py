"""Write the worked example's files from a generated log of card payments."""

from skewbench.data.sources.payments import card_payments

log = card_payments(rows=20_000, days=181)
day = log.timestamp.dt.normalize()

# A fraud is reported within a week, so by the end of 1 June the last week has no labels yet.
known = log.fraud.astype("Int64").where(day < "2025-05-26")
log.assign(fraud=known)[day < "2025-06-01"].to_csv("log.csv", index=False)
log[day == "2025-06-01"].drop(columns="fraud").to_csv("today.csv", index=False)

# A month later, May's labels are all in.
log[day < "2025-06-01"].to_csv("until_may.csv", index=False)
log[day >= "2025-06-01"].to_csv("june.csv", index=False)
