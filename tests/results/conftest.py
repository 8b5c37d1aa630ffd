from functools import cache

import pytest
from msgspec.structs import replace

from pages.shared.samples import FOLDER, SAMPLES
from weakcore.runs.inputs import read_labels
from weakcore.runs.train import train
from weakcore.tables.reading import read_table

NAMES = {"pu": "pu_spam", "pll": "pll_tickets", "mil": "mil_lots", "lcforest": "lcforest_products"}


@pytest.fixture(scope="session")
def trained():
    """`trained(method, **settings)` is a sample's table, its quick run and its true labels."""

    @cache
    def get(method, **settings):
        table, spec = read_table(FOLDER / f"{NAMES[method]}.csv"), SAMPLES[NAMES[method]].spec
        spec = replace(spec, settings=replace(spec.settings, **{"preset": "quick"} | settings))
        return table, train(table, spec), read_labels(table, spec).truth.values

    return get


@pytest.fixture(params=NAMES)
def case(request, trained):
    return trained(request.param)
