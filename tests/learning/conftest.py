from functools import cache

import pytest

from feelwire.learning.base import Base
from feelwire.learning.gate import Gate, probes_for
from feelwire.learning.learner import Learner
from feelwire.learning.vocabulary import Limits
from feelwire.models import load_model
from tests.learning.streams import chatter


@pytest.fixture(scope="session")
def base():
    return Base.load()


@pytest.fixture(scope="session")
def models():
    return {name: load_model(name) for name in ("fast", "accurate")}


@pytest.fixture(scope="session")
def new_learner(base):
    return lambda **limits: Learner(base, Limits(**limits), probes_for(base))


@pytest.fixture(scope="session")
def learner(new_learner):
    """Has met the two new words a few hundred times each. Tests must not train it further."""
    learner = new_learner()
    for seed in range(3):
        learner.learn(chatter(1_000, seed))
    return learner


@pytest.fixture(scope="session")
def gates(base):
    """Real gates, each built once."""
    return cache(lambda model: Gate(base, model))
