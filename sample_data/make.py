"""Make every sample file again: `python sample_data/make.py`. The stories and settings are in catalogue.toml."""

from collections.abc import Callable, Iterable
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.datasets import load_digits


def ids(prefix: str, numbers: Iterable[int]) -> list[str]:
    return [f"{prefix}{number:05d}" for number in numbers]


def days(rng: Generator, n: int) -> pd.Index:
    return (pd.Timestamp("2025-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 365, n)), "D")).strftime("%Y-%m-%d")


def blanks(rng: Generator, values: np.ndarray, share: float) -> pd.Series:
    return pd.Series(values).convert_dtypes().mask(rng.random(len(values)) < share)


def sets(member: np.ndarray, names: Iterable[object]) -> list[str]:
    words = [str(name) for name in names]
    return ["|".join(compress(words, row)) for row in member]


def either(rng: Generator, where: np.ndarray, options: list[str], yes: list[float], no: list[float]) -> np.ndarray:
    """A category whose shares are `yes` where the condition holds and `no` elsewhere."""
    return np.where(where, rng.choice(options, len(where), p=yes), rng.choice(options, len(where), p=no))


def digits(rng: Generator) -> tuple[pd.DataFrame, np.ndarray]:
    data = load_digits(as_frame=True)
    order = rng.permutation(len(data.target))
    pixels = data.data.iloc[order].astype(int).reset_index(drop=True)
    pixels.insert(0, "image_id", ids("img", order))
    return pixels, data.target.to_numpy()[order]


def beside(pixels: pd.DataFrame, **labels: object) -> pd.DataFrame:
    """The label columns go after the id, where a preview shows them."""
    return pd.concat([pixels.iloc[:, :1], pd.DataFrame(labels), pixels.iloc[:, 1:]], axis=1)


def pu_digits(rng: Generator) -> pd.DataFrame:
    pixels, digit = digits(rng)
    odd = digit % 2
    return beside(pixels, labelled_odd=np.where(odd & (rng.random(len(odd)) < 0.3), "yes", ""), true_odd=odd)


def pll_digits(rng: Generator) -> pd.DataFrame:
    pixels, digit = digits(rng)
    rows = np.arange(len(digit))
    member = rng.random((len(digit), 10)) < 0.25
    member[rows, digit] = member[rows, (digit + rng.integers(1, 10, len(digit))) % 10] = True
    return beside(pixels, candidates=sets(member, range(10)), true_digit=digit)


def mil_digits(rng: Generator) -> pd.DataFrame:
    pixels, digit = digits(rng)
    bag, nine = np.arange(len(digit)) // 4, (digit == 9).astype(int)
    return beside(
        pixels, bag=ids("bag", bag), bag_has_nine=pd.Series(nine).groupby(bag).transform("max"), true_nine=nine
    )


def lcforest_digits(rng: Generator) -> pd.DataFrame:
    pixels, digit = digits(rng)
    tags = {"even": [0, 2, 4, 6, 8], "large": [5, 6, 7, 8, 9], "loop": [0, 6, 8, 9], "prime": [2, 3, 5, 7]}
    tags |= {"straight": [1, 4, 7]}
    true = np.column_stack([np.isin(digit, members) for members in tags.values()])
    return beside(pixels, tags=sets(true & (rng.random(true.shape) < 0.6), tags), true_tags=sets(true, tags))


def pu_spam(rng: Generator, n: int = 3000) -> pd.DataFrame:
    spam = rng.random(n) < 0.3
    lures = ["Claim your", "Last chance for a", "You have won a", "Act now for your", "Unlock an exclusive"]
    prizes = ["free voucher", "cash prize", "cheap loan", "crypto bonus", "luxury watch", "parcel refund"]
    openers = ["Notes on the", "Question about the", "Re: the", "Please review the", "Reminder about your"]
    topics = ["budget", "team meeting", "contract draft", "invoice", "travel booking", "project plan", "delivery"]
    endings = ["", "", "today", "this week", "before Friday", "(urgent)", "for next month"]
    pushy = rng.random(n) < np.where(spam, 0.85, 0.03)
    subjects = [
        f"{rng.choice(lures if p else openers)} {rng.choice(prizes if p else topics)} {rng.choice(endings)}".strip()
        for p in pushy
    ]
    senders = ["colleague", "customer", "newsletter", "unknown"]
    return pd.DataFrame(
        {
            "message_id": ids("M", range(1, n + 1)),
            "received": days(rng, n),
            "subject": subjects,
            "sender": either(rng, spam, senders, [0.02, 0.05, 0.23, 0.7], [0.5, 0.27, 0.15, 0.08]),
            "links": rng.poisson(np.where(spam, 3.5, 1.2)),
            "recipients": 1 + rng.poisson(rng.gamma(1, np.where(spam, 6, 2))),
            "size_kb": blanks(rng, rng.lognormal(np.where(spam, 2.8, 3.3), 0.8).round(1), 0.06),
            "reported": np.where(spam & (rng.random(n) < 0.35), "yes", ""),
            "true_spam": spam.astype(int),
        }
    )


def pu_claims(rng: Generator, n: int = 9000) -> pd.DataFrame:
    """Rare fraud, of which the glaring cases are caught far more often, and only after weeks of investigation."""
    fraud = rng.random(n) < 0.06
    filed = days(rng, n)
    amount = rng.lognormal(np.where(fraud, 8.5, 7.2), np.where(fraud, 0.5, 0.7))
    policy_days = rng.gamma(2, np.where(fraud, 50, 450))
    report_days = rng.poisson(rng.gamma(4, np.where(fraud, 3, 0.8)))
    glaring = np.log(amount) - np.log(policy_days) + np.log1p(report_days)
    rank = pd.Series(glaring).groupby(fraud).rank(pct=True).to_numpy()
    caught = rng.random(n) < 0.9 * 5 ** (rank - 1)
    days_waited = (pd.Timestamp("2026-01-01") - pd.to_datetime(filed)).days.to_numpy()
    closed = rng.gamma(3, 20, n) < days_waited
    return pd.DataFrame(
        {
            "claim_id": ids("C", range(1, n + 1)),
            "filed": filed,
            "kind": either(
                rng, fraud, ["collision", "fire", "glass", "theft"], [0.35, 0.2, 0, 0.45], [0.6, 0.03, 0.27, 0.1]
            ),
            "amount": amount.round().astype(int),
            "policy_age_days": policy_days.round().astype(int),
            "days_to_report": report_days,
            "earlier_claims": rng.poisson(np.where(fraud, 1.8, 0.4)),
            "police_report": either(rng, fraud, ["yes", "no"], [0.2, 0.8], [0.65, 0.35]),
            "driver_age": blanks(rng, rng.integers(19, 80, n), 0.05),
            "confirmed_fraud": np.where(fraud & caught & closed, "yes", ""),
            "true_fraud": fraud.astype(int),
        }
    )


def pll_tickets(rng: Generator, n: int = 2000) -> pd.DataFrame:
    teams = {
        "accounts": ["password", "login", "profile", "username"],
        "billing": ["invoice", "charge", "card", "receipt"],
        "delivery": ["parcel", "courier", "tracking", "address"],
        "repairs": ["screen", "battery", "charger", "speaker"],
        "returns": ["refund", "exchange", "label", "size"],
    }
    names, words = np.array(list(teams)), list(teams.values())
    team = rng.choice(5, n, p=[0.15, 0.25, 0.25, 0.15, 0.2])
    about = np.where(rng.random((n, 2)) < 0.75, team[:, None], rng.integers(0, 5, (n, 2)))
    openers = ["Problem with my", "Please help with the", "Still waiting to hear about my", "A question on the"]
    member = (rng.random((n, 5)) < 0.35) | (team[:, None] == np.arange(5))
    return pd.DataFrame(
        {
            "ticket_id": ids("T", range(1, n + 1)),
            "opened": days(rng, n),
            "summary": [f"{rng.choice(openers)} {rng.choice(words[a])} and {rng.choice(words[b])}" for a, b in about],
            "channel": either(rng, team < 2, ["chat", "email", "phone"], [0.55, 0.3, 0.15], [0.2, 0.35, 0.45]),
            "plan": blanks(rng, rng.choice(["basic", "plus", "business"], n), 0.08),
            "days_since_order": blanks(rng, rng.gamma(3, np.array([30, 10, 2, 60, 6])[team]).round(), 0.1),
            "order_value": rng.lognormal(np.array([3.4, 4, 3.8, 5, 4.2])[team], 0.6).round(2),
            "possible_teams": sets(member, names),
            "true_team": names[team],
        }
    )


def mil_lots(rng: Generator, lots: int = 500) -> pd.DataFrame:
    lot = np.repeat(np.arange(1, lots + 1), rng.integers(3, 10, lots))
    n = len(lot)
    oven, pressure, width = rng.normal(180, 6, n), rng.normal(5, 0.5, n), rng.normal(25, 0.1, n)
    supplier = rng.choice(["north", "south", "east"], n)
    stress = (oven - 180) / 6 - (pressure - 5) / 0.5 + 6 * abs(width - 25) + 0.8 * (supplier == "east")
    faulty = (stress + rng.normal(0, 0.35, n) > 2.7).astype(int)
    return pd.DataFrame(
        {
            "part_id": ids("P", range(1, n + 1)),
            "lot": ids("L", lot),
            "machine": rng.choice(["press A", "press B", "press C", "press D"], n),
            "supplier": supplier,
            "oven_c": oven.round(1),
            "pressure_bar": pressure.round(2),
            "width_mm": width.round(3),
            "humidity": blanks(rng, rng.normal(45, 8, n).round(), 0.1),
            "lot_failed": np.where(pd.Series(faulty).groupby(lot).transform("max"), "yes", "no"),
            "true_faulty": faulty,
        }
    )


def lcforest_products(rng: Generator, n: int = 1500) -> pd.DataFrame:
    department = rng.choice(["bags", "camping", "clothing", "kitchen", "toys"], n)
    material = rng.choice(["bamboo", "cotton", "nylon", "plastic", "steel"], n)
    price, weight = rng.lognormal(3.4, 0.8, n), rng.lognormal(6.2, 0.9, n)
    recycled, seal = rng.beta(1, 2, n) * 100, rng.integers(0, 9, n)

    def roughly(values: np.ndarray) -> np.ndarray:
        return values * rng.lognormal(0, 0.12, n)

    tags = {
        "eco": (roughly(recycled) > 55) | (material == "bamboo"),
        "gift": np.isin(department, ["toys", "kitchen"]) & (roughly(price) > 20),
        "outdoor": (department == "camping") | (roughly(seal) > 6.5),
        "premium": roughly(price) > 55,
        "travel": (roughly(weight) < 300) | (department == "bags"),
    }
    true = np.column_stack(list(tags.values()))
    return pd.DataFrame(
        {
            "sku": ids("S", range(1, n + 1)),
            "listed": days(rng, n),
            "department": department,
            "material": material,
            "price": price.round(2),
            "weight_g": blanks(rng, weight.round(), 0.04),
            "recycled_percent": recycled.round().astype(int),
            "water_rating": seal,
            "stars": blanks(rng, rng.uniform(2.5, 5, n).round(1), 0.15),
            "tags": sets(true & (rng.random(true.shape) < np.array([0.5, 0.6, 0.7, 0.55, 0.6])), tags),
            "true_tags": sets(true, tags),
        }
    )


def noisy_comments(rng: Generator, n: int = 2000) -> pd.DataFrame:
    spam = rng.random(n) < 0.4
    pleas = ["Check out", "Please subscribe to", "Go and visit", "Have a look at", "Everyone should see", "Follow"]
    wares = ["my channel", "my new page", "our giveaway", "this money trick", "my cover", "our shop", "my playlist"]
    lures = ["for free gifts", "and win a phone", "at www.example.com", "it takes a second", "thanks guys", "", ""]
    praise = [
        "I love",
        "Still listening to",
        "Never tired of",
        "My sister showed me",
        "Came to check out",
        "Who misses",
    ]
    works = ["this song", "the chorus", "her voice", "the drum solo", "this video", "the live version", "this band"]
    asides = ["after all these years", "so much", "thanks for posting", "in my free time", "every morning", "", ""]
    parts = [
        np.where(spam != (rng.random(n) < 0.06), rng.choice(of_spam, n), rng.choice(of_others, n))
        for of_spam, of_others in ((pleas, praise), (wares, works), (lures, asides))
    ]
    comment = pd.Series([" ".join(words).strip() for words in zip(*parts, strict=True)])
    rules = {
        "subscribe": ("subscribe|follow", "spam"),
        "check_out": ("check out", "spam"),
        "link": ("www", "spam"),
        "free": ("free|win", "spam"),
        "music": ("song|voice|band", "fine"),
        "love": ("love|listening", "fine"),
        "thanks": ("thanks", "fine"),
    }
    votes = {
        f"rule_{name}": np.where(comment.str.contains(pattern, case=False), vote, "")
        for name, (pattern, vote) in rules.items()
    }
    return pd.DataFrame(
        {
            "comment_id": ids("C", range(1, n + 1)),
            "comment": comment,
            "likes": rng.poisson(rng.gamma(1, np.where(spam, 1, 4))),
            **votes,
            "true_kind": np.where(spam, "spam", "fine"),
        }
    )


def noisy_birds(rng: Generator, n: int = 1500) -> pd.DataFrame:
    names, bird = np.array(["finch", "robin", "sparrow", "wren"]), rng.choice(4, n, p=[0.25, 0.25, 0.3, 0.2])
    accuracy_and_coverage = [(0.95, 0.2), (0.85, 0.4), (0.75, 0.5), (0.65, 0.5), (0.3, 0.7)]
    votes = {}
    for number, (accuracy, coverage) in enumerate(accuracy_and_coverage, 1):
        answer = (bird + rng.integers(1, 4, n) * (rng.random(n) > accuracy)) % 4
        votes[f"voter_{number}"] = np.where(rng.random(n) < coverage, names[answer], "")
    return pd.DataFrame(
        {
            "recording_id": ids("R", range(1, n + 1)),
            "pitch_khz": rng.normal(np.array([4.0, 5.2, 3.4, 6.0])[bird], 0.5).round(2),
            "notes_a_second": rng.normal(np.array([11, 6, 4, 15])[bird], 1.8).clip(1).round(1),
            "phrase_seconds": blanks(rng, rng.lognormal(np.array([0.9, 0.7, 0, 1.6])[bird], 0.3).round(1), 0.05),
            "place": either(rng, bird == 2, ["town", "garden", "wood"], [0.6, 0.35, 0.05], [0.15, 0.4, 0.45]),
            **votes,
            "true_bird": names[bird],
        }
    )


def customers_and_members(rng: Generator, n: int = 3000) -> dict[str, pd.DataFrame]:
    """A shop's customers, and a list from another system of those who have joined its wine club."""
    keen = rng.random(n) < 0.18
    customers = pd.DataFrame(
        {
            "customer_id": ids("K", range(1, n + 1)),
            "region": rng.choice(["east", "north", "south", "west"], n),
            "age": blanks(rng, rng.normal(np.where(keen, 50, 42), 12).clip(18, 90).round(), 0.08),
            "orders": 1 + rng.poisson(np.where(keen, 8, 3)),
            "mean_basket": rng.lognormal(np.where(keen, 4.3, 3.6), 0.4).round(2),
            "days_since_order": rng.gamma(2, np.where(keen, 12, 45)).round().astype(int),
            "top_aisle": either(
                rng, keen, ["bakery", "cheese", "frozen", "wine"], [0.1, 0.3, 0.05, 0.55], [0.35, 0.15, 0.4, 0.1]
            ),
        }
    )
    joined = customers["customer_id"][keen & (rng.random(n) < 0.35)].to_numpy(str)
    typed = np.where(rng.random(len(joined)) < 0.05, np.strings.lower(joined), joined)
    former_customers = ids("K", range(n + 1, n + 4))
    keys = rng.permutation([*typed, *former_customers])
    members = pd.DataFrame({"Customer no": keys, "Joined": days(rng, len(keys))})
    return {"customers": customers, "members": members}


def messages(rng: Generator, n: int = 1500) -> pd.DataFrame:
    """A help desk's messages, with no labels but the true ones. Each has two phrases, of which a few are off topic."""
    phrases = {
        "account": [
            "I forgot my password",
            "the password reset link has expired",
            "the login page rejects my email",
            "I am locked out of my profile",
            "my username is not recognised",
            "the verification code never works",
            "I cannot sign in on the app",
            "please change the email on my profile",
        ],
        "billing": [
            "the invoice shows the wrong amount",
            "I am still waiting for my refund",
            "please send an invoice with the tax",
            "my card was charged twice",
            "the discount was not taken off the price",
            "the payment left my bank again",
            "there is an extra fee on my statement",
            "I paid more than the listed price",
        ],
        "delivery": [
            "my parcel has not arrived",
            "the courier went to the wrong address",
            "the parcel was left in the rain",
            "the tracking has not moved for days",
            "the box came crushed and open",
            "the driver never rang the bell",
            "my order is stuck at the depot",
            "half of the shipment is missing",
        ],
    }
    greetings, endings = (
        ["Hello,", "Hi,", "Good morning,", "Sorry, but", ""],
        ["Please help.", "Thanks.", "Any news?", ""],
    )
    names, wording = np.array(list(phrases)), np.array(list(phrases.values()))
    topic = rng.choice(3, n, p=[0.25, 0.35, 0.4])
    about = np.where(rng.random((n, 2)) < 0.92, topic[:, None], rng.integers(0, 3, (n, 2)))
    chosen = np.array([rng.choice(wording.shape[1], 2, replace=False) for _ in range(n)])
    pairs = wording[about, chosen]
    texts = [f"{rng.choice(greetings)} {first} and {second}. {rng.choice(endings)}".strip() for first, second in pairs]
    return pd.DataFrame(
        {
            "message_id": ids("H", range(1, n + 1)),
            "message": [text[0].upper() + text[1:] for text in texts],
            "true_topic": names[topic],
        }
    )


MAKERS: list[Callable[[Generator], pd.DataFrame]] = [
    pu_spam,
    pu_claims,
    pu_digits,
    pll_tickets,
    pll_digits,
    mil_lots,
    mil_digits,
    lcforest_products,
    lcforest_digits,
    noisy_comments,
    noisy_birds,
]
"""The gallery's samples, each named as its file is."""


def tables() -> dict[str, pd.DataFrame]:
    """By path, without .csv. Those in guides/ have no label column, and so are not in the gallery."""
    gallery = {make.__name__: make(np.random.default_rng(0)) for make in MAKERS}
    guides = customers_and_members(np.random.default_rng(0)) | {"messages": messages(np.random.default_rng(0))}
    return gallery | {f"guides/{name}": table for name, table in guides.items()}


if __name__ == "__main__":
    for name, table in tables().items():
        table.to_csv(Path(__file__).parent / f"{name}.csv", index=False, lineterminator="\n")
