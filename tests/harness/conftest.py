from contextlib import closing

import pytest

from support.hooks import Hooks


@pytest.fixture
def hooks(embedded):
    with closing(Hooks(embedded)) as made:
        yield made
