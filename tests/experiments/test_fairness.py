"""Two rows of a comparison differ only as their names say, and all of it works from Python."""

import csv
import importlib
import json
import pickle
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from mitags_baselines import Brown
from support import refused, run

import mitags
from mitags import Inducer, MitagsError, compare
from mitags.core.objectives import MMI, Objective
from mitags.corpus.splits import held_out
from mitags.experiments.compare.fairness import Conditions, Scoring, describe_stages
from mitags.experiments.compare.methods import parse_methods
from mitags.models.lexicon import Lexicon
from mitags.models.model import Training

ONCE = {"seeds": 1, "threads": 1, "device": "cpu"}
COPY = Objective(MMI.means, MMI.bound)


def planned(corpus, methods, vary=None, merge=None, restarts=None):
    """Each row's model, as it would be trained."""
    rows = parse_methods(methods, vary)
    conditions = Conditions(Scoring(), None, merge, restarts).shared_by(rows, [corpus])
    return {row.label: conditions.tagger(row, corpus) for row in rows}


def test_objectives_share_the_best_start_that_all_can_take(small):
    assert {model.start for model in planned(small, "mmi,variational").values()} == {"search"}
    mixed = planned(small, ["mmi", "nwj:temperature=2", COPY, "mmi+variational"]).values()
    assert {model.start for model in mixed} == {"anneal"}
    assert len({str(describe_stages(model) | {"find": model.start}) for model in mixed}) == 1


def test_encoders_or_a_critic_of_one_size_take_every_objective_to_a_random_start(small):
    critic = torch.nn.Linear(12, 12)

    def sized(word, context):
        return MMI(word, critic(context).log_softmax(1))

    for other in ("nwj:encoders=paper", sized):
        assert {model.start for model in planned(small, ["mmi", other]).values()} == {"random"}


def test_a_row_keeps_what_it_names(small):
    rows = planned(small, "mmi,nwj:start=random,mmi:preset=paper,variational:epochs=0")
    starts = ["search", "random", "random", "search", "search"]
    assert [model.start for model in rows.values()] == starts
    rows = planned(small, "mmi:merge=none:restarts=2:k=5,brown", merge="learned")
    mmi, brown, _ = map(describe_stages, rows.values())
    assert (mmi["merge"], brown["merge"]) == ("none", "learned") and mmi["vote"] != brown["vote"]


def test_one_merge_and_vote_for_every_row(small):
    methods = "mmi,mine:start=random,brown,hmm,prior"
    assert describe_stages(planned(small, methods)["brown"])["merge"] == "none"
    stages = list(map(describe_stages, planned(small, methods, merge="information").values()))
    assert {(row["merge"], row["vote"]) for row in stages} == {("information", stages[0]["vote"])}


def test_an_objectives_own_setting_can_vary(small):
    def own(word, context, temperature=1):
        return MMI(word, context / temperature)

    rows = planned(small, ["mmi+nwj", own, "mmi", "brown"], vary={"temperature": [2]})
    assert list(rows) == ["mmi+nwj:temperature=2", "own:temperature=2", "mmi", "brown", "null"]
    assert rows["own:temperature=2"].objective.keywords == {"temperature": 2}
    assert rows["mmi+nwj:temperature=2"].objective == ["mmi", "nwj:temperature=2"]


@pytest.mark.parametrize(
    "methods",
    [
        "mmi,brown",
        "mmi,nwj",
        "mmi:start=random:window=1,variational:start=random:window=1",
        "null,mmi:merge=information:spelling=false",
    ],
)
def test_a_table_of_objectives_has_a_floor_with_its_stages(small, methods):
    rows = planned(small, methods)
    floor, objective = rows.pop("null"), next(iter(rows.values()))
    assert floor.get_params() == objective.get_params() | {"objective": "null"}


def test_the_floor_follows_a_curve_and_baselines_have_none(small):
    assert list(planned(small, "mmi", vary="k=3,4"))[2:] == ["null:k=3", "null:k=4"]
    assert list(planned(small, "brown,hmm")) == ["brown", "hmm"]
    assert "null" in planned(small, None) and "prior" not in planned(small, None)


def test_a_constant_scores_as_the_floor_does(small):
    rows = {"constant": lambda word, context: 3 + 0 * word.exp().mean(), "mmi": "mmi"}
    table = compare(small, rows, restarts=1, **ONCE)
    assert table["constant", "V-measure"] == table["null", "V-measure"] < table["mmi", "V-measure"]


def test_a_part_in_a_file_is_run_again_when_the_file_changes(few, write):
    source = "from mitags.core.objectives import MMI\nmine = lambda w, c, heat=1: MMI(w, c / heat)"
    command = ["compare", few, "--methods=my.py:mine:epochs=1", "--vary=heat=2", "--seeds=1"]
    command += ["--restarts=1", "--threads=1", "--no-report", "--out=out"]
    write("my.py", source)
    assert "2 of 2 runs" in run(*command).stderr and "0 of 2 runs" in run(*command).stderr
    write("my.py", source.replace("c / heat", "c * heat"))
    assert "1 of 2 runs" in run(*command).stderr


def test_a_file_that_is_edited_during_its_run_gives_no_result(small, write):
    source = "def mine(word, context):\n    open('my.py', 'a').write(' ')\n    return word.mean()\n"
    write("my.py", source)
    table = compare(small, "my.py:mine:epochs=1:start=anneal", restarts=1, **ONCE)
    assert "my.py was changed while this ran" in table.runs["error"][0]


def test_a_varied_objective_may_be_null_and_layers_are_joined_as_in_a_label():
    rows = parse_methods("mmi", "objective=nwj,null")
    assert [row.settings["objective"] for row in rows[:2]] == ["nwj", "null"]
    row, _ = parse_methods([Inducer(objective="mmi", vectors="encoder", layers=[4, 6])])
    assert parse_methods(row.label)[0].settings == row.settings


@pytest.mark.parametrize(("groups", "message"), [({"g": []}, "empty"), ({"a": ["b"]}, "both")])
def test_a_group_cannot_show_other_corpora_than_its_title_says(tiny, groups, message):
    with pytest.raises(MitagsError, match=message):
        compare({"a": tiny, "b": tiny}, "brown", groups=groups, **ONCE)


def test_labels():
    models = [Inducer(objective="mmi", window=3), Brown(k=12, merge="learned"), Brown, "brown"]
    labels = [row.label for row in parse_methods([*models, lambda a, b: a, lambda a, b: b])]
    assert labels == [
        "mmi:window=3",
        "brown:k=12:merge=learned",
        "brown",
        "custom",
        "custom (2)",
        "null",
    ]
    assert [row.label for row in parse_methods({"ours": COPY})] == ["ours", "null"]


def test_a_copy_of_mmi_scores_as_mmi_does(small):
    table = compare(small, {"mmi": "mmi", "copy": COPY}, restarts=1, **ONCE)
    assert table["copy", "many-to-one"] == pytest.approx(table["mmi", "many-to-one"], abs=2)
    assert table["copy", "many-to-one"] > 60


def test_every_output_shows_the_stages(few, rendered):
    rendered.update(["svg", "pdf"])
    options = ["--methods=brown,brown:merge=learned", "--seeds=1", "--threads=1", "--out=out"]
    assert "other languages" in run("compare", few, *options).stdout
    for name in ("table.csv", "results.csv"):
        rows = list(csv.DictReader(Path("out", name).read_text().splitlines()))
        assert [row["merge"] for row in rows[:2]] == ["none", "learned"]
    for name in ("table.md", "table.tex", "plot.svg"):
        assert "none" in Path("out", name).read_text()
    assert Path("out/plot.pdf").read_bytes().startswith(b"%PDF")


def test_python_gives_the_commands_table_and_leaves_nothing_behind(treebank, small):
    model = Brown(seed=9)
    table = compare(small, [model], **ONCE)
    assert not list(Path().iterdir()) and not hasattr(model, "model_") and model.seed == 9
    assert table["brown", "V-measure"] == pytest.approx(
        mitags.evaluate(model.fit(small), small)["v_measure"]
    )
    assert (
        f"{table['brown', 'V-measure']}"
        in run("compare", treebank, "--methods=brown", "--seeds=1", "--no-report").stdout
    )
    assert repr(pickle.loads(pickle.dumps(table))) == repr(table)
    with pytest.raises(MitagsError, match="`seeds` is 0"):
        compare(small, "brown", seeds=0)


@dataclass(kw_only=True, eq=False)
class Length(mitags.Tagger):
    method = "length"

    def _train(self, corpus):
        codes = [min(len(word), self.k) - 1 for word in corpus.vocabulary]
        lexicon = Lexicon.build(corpus, np.eye(self.k, dtype=np.float32)[codes])
        return lexicon, Training("sentences", len(corpus), "sentences")

    def _restore(self, state):
        return Lexicon.restore(state)


def test_nothing_is_held_out_unless_asked(small):
    whole, part = (compare(small, Length(), hold_out=share, **ONCE) for share in (None, 0.25))
    assert whole.runs["objective_value"] == [200] and "held-out bits" not in whole.header
    assert part.runs["objective_value"] == [150] and part["length", "held-out bits"] > 0


def test_held_out_figures_are_those_of_a_single_run(few):
    shared = [few, "--hold-out=0.2", "--restarts=1", "--threads=1", "--no-report"]
    assert (
        "held-out objective"
        in run("compare", *shared, "--methods=mmi", "--seeds=1", "--out=all").stdout
    )
    run("induce", *shared, "--objective=mmi", "--out=one")
    row, _ = csv.DictReader(Path("all/results.csv").read_text().splitlines())
    metrics = json.loads(Path("one/metrics.json").read_text())
    assert float(row["objective_held_out"]) == pytest.approx(metrics["objective"]["held_out"])
    assert float(row["many_to_one"]) == metrics["many_to_one"]


def test_vib_is_marked_and_scored_on_unseen_text(small, write):
    small = small[:60]
    table = compare(small, ["vib:vectors=builtin:epochs=1", Length()], **ONCE)
    held = held_out(len(small))
    parser = mitags.Bottleneck(k=12, vectors="builtin", epochs=1, threads=1).fit(small[~held])
    for score, model in zip(
        table["V-measure"], (parser, Length(k=12).fit(small[~held])), strict=False
    ):
        assert score == pytest.approx(mitags.evaluate(model, small[held])["v_measure"])
    assert table.runs["supervised"] == [True, False] and "Supervised" in repr(table)
    assert "no heads" in refused("compare", write("text", "a b\nc d\n"), "--methods=vib")


def test_an_edited_plugin_is_run_again(small, write, importable):
    """In workers too, which outlive a comparison."""
    source = Path(__file__).read_text()
    body = source[source.index("@dataclass") : source.index("def test_nothing_is_held")]
    imports = (
        "from dataclasses import dataclass\nimport numpy as np\nimport mitags\n"
        "from mitags.models.lexicon import Lexicon\nfrom mitags.models.model import Training\n"
    )
    write("site/edited.py", imports + body)
    write("site/edited-1.dist-info/METADATA", "Name: edited\nVersion: 1\n")
    write("site/edited-1.dist-info/entry_points.txt", "[mitags.methods]\nlength = edited:Length\n")
    importable("site")
    again = partial(
        compare, small, "length", seeds=2, threads=2, device="cpu", out="out", plot=False
    )
    first = again()
    assert again().runs["seconds"] == first.runs["seconds"]
    write("site/edited.py", imports + body.replace("len(corpus), ", "-len(corpus), "))
    importlib.reload(sys.modules["edited"])
    assert again().runs["objective_value"] == [-200, -200]


def test_a_failure_says_where_it_was(small, caplog):
    class Broken(Length):
        def _train(self, corpus):
            return {}["missing"]

    table = compare(small, {"broken": Broken(), "fine": Length()}, **ONCE)
    assert table["broken", "many-to-one"] == "failed" and table["fine", "many-to-one"] > 30
    assert "KeyError: 'missing' (test_fairness.py, line" in caplog.text
