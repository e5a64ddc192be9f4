"""A generated log of card payments, in which a row says little and its past says much.

Every payment belongs to one pattern. Fraud has the shops, hours and amounts that honest
payments also have; it is unusual only for that customer, or at that merchant.
"""

import numpy as np
import pandas as pd

from skewbench.data.durations import DAY, HOUR, MINUTE
from skewbench.errors import SkewbenchError

_START = pd.Timestamp("2025-01-01")
_CATEGORIES = ("grocery", "fuel", "dining", "clothing", "electronics", "travel", "digital", "home")
_FAVOURITES = 8  # the merchants at which a customer makes most payments
_SPREE_SHARE = 0.04  # of all rows


def card_payments(
    seed: int = 0,
    *,
    rows: int = 100_000,
    days: int = 180,
    fraud_share: float = 0.015,
    customers: int | None = None,
    merchants: int | None = None,
) -> pd.DataFrame:
    """Generate a raw log of card payments, in order of time. No real person is in it.

    Of the fraud, 40% comes in bursts on a card that was taken over, 20% in tests of a stolen
    card, 30% at compromised merchants and 10% alone. Honest sprees resemble the bursts.

    Parameters
    ----------
    seed : int
        Equal arguments give equal tables.
    rows, days : int
        The size of the log, and the time that it covers from 1 January 2025.
    fraud_share : float
        The share of the rows whose `fraud` is 1.
    customers, merchants : int, optional
        By default one for every 70 rows and one for every 250, and at least 20 of each.

    Examples
    --------
    >>> log = card_payments(rows=3000)
    >>> list(log.columns[:4]), int(log.fraud.sum())
    (['timestamp', 'customer_id', 'merchant_id', 'amount'], 45)
    """
    customers = max(rows // 70, 20) if customers is None else customers
    merchants = max(rows // 250, 20) if merchants is None else merchants
    if min(rows, days, customers, merchants) < 1 or not 0 <= fraud_share <= 0.5:
        raise SkewbenchError("Give sizes of at least 1, and a `fraud_share` from 0 to 0.5.")
    town = _Town(seed, days, customers, merchants)
    frauds = round(rows * fraud_share)
    sprees = round(rows * _SPREE_SHARE)
    taken_over, tested, compromised = (int(frauds * share) for share in (0.4, 0.2, 0.3))
    honest = pd.concat([town.everyday(rows - frauds - sprees), town.sprees(sprees)])
    fraud = pd.concat(
        [
            town.takeovers(taken_over),
            town.card_tests(tested),
            town.compromised_merchants(compromised),
            town.lone_frauds(frauds - taken_over - tested - compromised),
        ]
    )
    return town.as_log(pd.concat([honest.assign(fraud=0), fraud.assign(fraud=1)]))


class _Town:
    """Customers and merchants with their habits. A pattern's method returns `count` payments."""

    def __init__(self, seed: int, days: int, customers: int, merchants: int) -> None:
        # The legacy generator keeps the draws fixed across NumPy versions.
        self.random = random = np.random.RandomState(seed)
        self.days = days
        self.activity = random.dirichlet(np.full(customers, 2.5))
        self.usual_amount = random.lognormal(3.4, 0.75, customers)
        self.usual_hour = random.normal(14.5, 2.5, customers)
        self.popularity = random.dirichlet(np.full(merchants, 1.5))
        self.price_level = random.lognormal(0, 0.35, merchants)
        self.online_share = random.beta(0.5, 0.9, merchants)
        self.category = random.choice(_CATEGORIES, merchants)
        self.is_abroad = random.random_sample(merchants) < 0.12
        self.favourites = self._merchants(customers * _FAVOURITES).reshape(customers, -1)

    def everyday(self, count: int) -> pd.DataFrame:
        customer = self._customers(count)
        favourite = self.favourites[customer, self.random.randint(_FAVOURITES, size=count)]
        is_loyal = self.random.random_sample(count) < 0.8
        merchant = np.where(is_loyal, favourite, self._merchants(count))
        payments = self._payments(self._moments(customer), customer, merchant)
        is_small = self.random.random_sample(count) < 0.05  # a fare, a coffee, an app
        payments.loc[is_small, "amount"] = self._small_amounts(is_small.sum())
        return payments

    def sprees(self, count: int) -> pd.DataFrame:
        """A customer visits several shops within hours, and spends somewhat more than usual."""
        seconds, customer = self._bursts(self._episodes(count, 3, 7), 5 * HOUR)
        return self._payments(seconds, customer, self._merchants(count), scale=1.3)

    def takeovers(self, count: int) -> pd.DataFrame:
        """A thief spends well above the customer's habit, mostly online, until the card stops."""
        seconds, customer = self._bursts(self._episodes(count, 3, 9), 8 * HOUR)
        merchant = self._merchants(count, self.online_share + 0.2)
        return self._payments(seconds, customer, merchant, scale=2.5)

    def card_tests(self, count: int) -> pd.DataFrame:
        """Small payments within minutes at one web shop, and then a large one at another."""
        episode = self._episodes(count, 3, 6)
        seconds, customer = self._bursts(episode, 15 * MINUTE)
        is_last = np.diff(episode, append=-1) != 0
        web_shops = self._merchants(count, self.online_share)
        merchant = np.where(is_last, self._merchants(count, self.online_share), web_shops[episode])
        payments = self._payments(seconds + is_last * HOUR, customer, merchant, scale=4)
        payments.loc[~is_last, "amount"] = self._small_amounts((~is_last).sum())
        return payments

    def compromised_merchants(self, count: int) -> pd.DataFrame:
        """For four weeks a merchant charges strangers' cards with ordinary amounts."""
        episode = self._episodes(count, 15, 35)
        customer = self._customers(count)
        first_day = self.random.randint(self.days, size=count)[episode]
        day = first_day + self.random.randint(28, size=count)
        seconds = day * DAY + self._moments(customer) % DAY
        merchant = self.random.randint(len(self.popularity), size=count)[episode]
        return self._payments(seconds, customer, merchant)

    def lone_frauds(self, count: int) -> pd.DataFrame:
        customer = self._customers(count)
        return self._payments(self._moments(customer), customer, self._merchants(count), scale=1.5)

    def as_log(self, payments: pd.DataFrame) -> pd.DataFrame:
        """What runs past the last day starts the log, so that fraud is as common at both ends."""
        merchant = payments.merchant.to_numpy()
        seconds = payments.seconds.to_numpy().astype(np.int64) % (self.days * DAY)
        is_online = self.random.random_sample(len(payments)) < self.online_share[merchant]
        log = pd.DataFrame(
            {
                "timestamp": _START + pd.to_timedelta(seconds, unit="s"),
                "customer_id": np.char.mod("C%05d", payments.customer.to_numpy()),
                "merchant_id": np.char.mod("M%04d", merchant),
                "amount": payments.amount.to_numpy().round(2).clip(0.01),
                "category": self.category[merchant],
                "channel": np.where(is_online, "online", "in_store"),
                "region": np.where(self.is_abroad[merchant], "abroad", "domestic"),
                "fraud": payments.fraud.to_numpy(),
            }
        )
        return log.sort_values(["timestamp", "customer_id"], ignore_index=True)

    def _customers(self, count: int) -> np.ndarray:
        return self.random.choice(len(self.activity), count, p=self.activity)

    def _merchants(self, count: int, appeal: np.ndarray | float = 1.0) -> np.ndarray:
        weights = self.popularity * appeal
        return self.random.choice(len(weights), count, p=weights / weights.sum())

    def _moments(self, customer: np.ndarray) -> np.ndarray:
        """Seconds from the start, on any day and near each customer's usual hour."""
        day = self.random.randint(self.days, size=len(customer))
        return day * DAY + self.random.normal(self.usual_hour[customer], 3.5) * HOUR

    def _small_amounts(self, count: int) -> np.ndarray:
        return self.random.uniform(0.5, 5, count)

    def _episodes(self, count: int, shortest: int, longest: int) -> np.ndarray:
        """Number `count` rows by the episode that they belong to."""
        sizes = self.random.randint(shortest, longest + 1, count)
        return np.repeat(np.arange(count), sizes)[:count]

    def _bursts(self, episode: np.ndarray, duration: int) -> tuple[np.ndarray, np.ndarray]:
        """The seconds and the customers of rows whose episodes each befall one customer."""
        customer = self._customers(len(episode))
        start = self._moments(customer) - duration / 2
        return start[episode] + self.random.uniform(0, duration, len(episode)), customer[episode]

    def _payments(
        self, seconds: np.ndarray, customer: np.ndarray, merchant: np.ndarray, scale: float = 1
    ) -> pd.DataFrame:
        usual = self.usual_amount[customer] * self.price_level[merchant]
        amount = scale * usual * self.random.lognormal(0, 0.5, len(customer))
        return pd.DataFrame(
            {"seconds": seconds, "customer": customer, "merchant": merchant, "amount": amount}
        )
