"""A kept run is used again until something that it depends on changes."""

import sys

import pytest
from support import python

from mitags import Inducer
from mitags.experiments.compare.identity import Identifier

NOTEBOOK = """
import functools
import threading

import torch

SCALE, LOCK, UNUSED = 1.5, threading.Lock(), 0


@functools.cache
def weight(power=2):
    return SCALE**power


class Critic(torch.nn.Module):
    bias = 0.25

    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.ones(3))

    @property
    def gain(self):
        return self.scale.sum() + self.bias

    def forward(self, word, context):
        return self.gain * (word * context).mean()


def make(offset):
    critic = Critic()

    def objective(word, context):
        with LOCK:
            return sum(weight() * critic(word, context) for _ in {"a", "b"}) - offset

    return objective


objective = functools.partial(make(7))
"""


def key(source):
    exec(source, names := {"__name__": "notebook"})
    return Identifier().key(Inducer(objective=names["objective"]))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1.5", "2.5"),
        ("power=2", "power=3"),
        ("SCALE**", "SCALE*"),
        ("0.25", "0.5"),
        ("torch.ones", "torch.zeros"),
        ("scale.sum", "scale.mean"),
        ("word * context", "word + context"),
        ("make(7)", "make(8)"),
        ("critic(word, context) for", "critic(context, word) for"),
    ],
)
def test_any_edit_that_matters_is_noticed(old, new):
    assert old in NOTEBOOK and key(NOTEBOOK.replace(old, new)) != key(NOTEBOOK)


def test_comments_and_other_code_do_not_matter():
    assert key("# A note.\n" + NOTEBOOK.replace("Lock(), 0", "Lock(), 1")) == key(NOTEBOOK)


def test_a_module_imported_in_a_function_counts(write, importable):
    importable(".")
    source = "def objective(word, context):\n    from my_weights import WEIGHT\n    return WEIGHT"
    write("my_weights.py", "WEIGHT = 1")
    first = key(source)
    sys.modules.pop("my_weights")
    write("my_weights.py", "WEIGHT = 20")
    assert key(source) != first


def test_another_process_gives_the_same_key(write):
    ending = """
from dataclasses import dataclass
from mitags import Inducer
from mitags.experiments.compare.identity import Identifier

@dataclass(kw_only=True, eq=False)
class Mine(Inducer):
    size: int | None = None

print(Identifier().key(Mine(objective=objective)))
"""
    script = write("script.py", NOTEBOOK + ending)
    first, second = python(script), python(script)
    assert first.stdout == second.stdout != "", first.stderr
