import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import rel_entr
from scipy.stats import entropy
from support import conllu, refused, run
from udtools import Validator, udeval

import mitags
from mitags import Bottleneck
from mitags.bottleneck import annealing
from mitags.bottleneck.limit import information_of
from mitags.core.loop import weights_of
from mitags.core.trainer import Trainer

QUICK = ["--vectors=builtin", "--epochs=1", "--no-report"]


def metrics_of(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


def trainer_for(corpus, **settings):
    torch.manual_seed(0)
    return (
        Bottleneck(vectors="builtin", device="cpu", **settings)
        .resolved(corpus)
        .trainer(corpus, corpus)
    )


@pytest.mark.parametrize("size", [{"k": 16}, {"dim": 16, "likelihood": "tree"}])
def test_it_learns_to_parse(small, tiny, size, full_size):
    model = Bottleneck(vectors="builtin", epochs=6, batch_size=100, **size).fit(small)
    assert mitags.evaluate(model, tiny)["las"] > 60
    dev_scores = [epoch["dev_las"] for epoch in model.training_.curves]
    assert model.training_.details["dev_las"] == max(dev_scores)


def test_the_parser_sees_the_tags_and_nothing_else(parser_run, demo):
    model = mitags.load(parser_run)
    parses, text = {}, demo[demo.lengths <= 6]
    for words, tags, tree in zip(text, model.predict(text), model.parse(text), strict=True):
        parses.setdefault(tuple(tags), {})[tuple(words)] = tuple(tree)
    assert sum(len(texts) > 1 for texts in parses.values()) > 20
    assert all(len(set(texts.values())) == 1 for texts in parses.values())
    assert len({tree for texts in parses.values() for tree in texts.values() if len(tree) == 6}) > 1


def test_the_information_terms_are_exact(parser_run, tiny):
    model = mitags.load(parser_run)
    nats = model.model_.sampled().information(model.model_.place(tiny))
    tags = np.concatenate(model.predict_proba(tiny))
    prior = model.model_.network.prior().log_probabilities.exp().detach().cpu().numpy()
    assert nats["prior_kl"] == pytest.approx(rel_entr(tags, prior).sum(1).mean(), abs=1e-4)
    assert nats["tag_entropy"] == pytest.approx(entropy(tags.mean(0)), abs=1e-4)
    assert nats["conditional_tag_entropy"] == pytest.approx(entropy(tags, axis=1).mean(), abs=1e-4)
    assert nats["prior_kl"] >= nats["tag_entropy"] - nats["conditional_tag_entropy"]


def test_the_information_of_the_likeliest_tags_is_their_entropy(parser_run):
    metrics = metrics_of(parser_run)
    written = np.unique((parser_run / "tags.txt").read_text().split(), return_counts=True)[1]
    assert metrics["tags"] == "likeliest"
    assert metrics["information"]["mutual_information"] == pytest.approx(entropy(written), abs=1e-4)
    assert metrics["sampled"]["information"]["conditional_tag_entropy"] > 0.1
    assert metrics["sampled"]["las"] != metrics["las"]
    assert "on the dev set" in run("inspect", parser_run).stdout


@pytest.mark.parametrize("limit", [0.05, 0.5, 1.5])
@pytest.mark.parametrize("tags", [{"k": 16}, {"k": 16, "sample_tags": True}, {"dim": 4}], ids=str)
def test_a_limit_holds_for_the_tags_that_are_written(tiny, tags, limit):
    settings = {"vectors": "builtin", "epochs": 2, "learning_rate": 0.02, "max_information": limit}
    Bottleneck(**settings, **tags).fit(tiny, tiny).save("run")
    model = mitags.load("run")
    assert information_of(model.model_.information(model.model_.place(tiny))) <= limit
    if tags == {"k": 16}:
        assert entropy(np.bincount(np.concatenate(model.predict(tiny)))) <= limit


@pytest.mark.parametrize("limit", [0.3, 1.0])
def test_likeliest_tags_are_shrunk_to_the_limit_and_no_further(tiny, limit, full_size):
    trainer = trainer_for(tiny, k=16, max_information=limit)
    trainer.trainer.epoch(0)
    assert 0.8 * limit < trainer.evaluate()["dev_information"] <= limit
    assert trainer.model.network.shrinkage > 0


@pytest.mark.parametrize(("weight", "term"), [("beta", "prior_kl"), ("gamma", "type_kl")])
def test_each_weight_squeezes_its_term(tiny, weight, term):
    def trained(value):
        trainer = trainer_for(tiny, k=8, **{"beta": 0, weight: value})
        return [trainer.trainer.epoch(epoch) for epoch in range(6)][-1][term]

    assert trained(10) < trained(0) / 2


def test_beta_follows_a_limit_on_information(tiny):
    tight, loose = (trainer_for(tiny, dim=8, max_information=limit) for limit in (0.01, 1000))
    for trainer in tight, loose:
        trainer.trainer.epoch(0)
    assert loose.evaluate()["beta"] < 0.001 < tight.evaluate()["beta"]


def test_the_paper_preset_alternates(tiny):
    trainer, moved = trainer_for(tiny, preset="paper", k=4), []
    assert trainer.model.sample_tags and trainer.loss.samples == 5
    for epoch in range(2):
        before = weights_of(trainer.model.network)
        trainer.trainer.epoch(epoch)
        after = weights_of(trainer.model.network)
        moved.append(
            {
                name.removeprefix("encoders.").split(".")[0]
                for name in after
                if (after[name] != before[name]).any()
            }
        )
    assert moved == [{"decoder", "prior", "type_encoder"}, {"sentences", "token_encoder"}]


def test_splitting_and_rejoining_a_tag_keeps_its_probability(tiny):
    trainer = trainer_for(tiny, k=4)
    stages = annealing.anneal(trainer, tiny, [])
    assert list(stages) == []
    assert np.allclose(trainer.model.probabilities(tiny), [1, 0, 0, 0])
    annealing.split(trainer.model.network, 0, 2)
    assert np.allclose(trainer.model.probabilities(tiny).mean(0), [0.5, 0, 0.5, 0], atol=0.1)
    annealing.rejoin(trainer.model.network, 0, 2, np.array([0.5, 0.5]))
    assert np.allclose(trainer.model.probabilities(tiny), [1, 0, 0, 0])


def test_scores_equal_udevals_and_output_is_valid(parser_run, write, treebank):
    gold = write("gold.conllu", treebank.read_text().replace("\tnmod\t", "\tnmod:of\t"))
    run("vib", treebank, "--test", gold, *QUICK, "--out", "run")
    scores = udeval.evaluate(*map(udeval.load_conllu_file, (str(gold), "run/parsed.conllu")))
    assert metrics_of("run")["las"] == pytest.approx(100 * scores["LAS"].f1)
    assert metrics_of("run")["uas"] == pytest.approx(100 * scores["UAS"].f1)
    run("parse", "run", gold, "--out", "again.conllu")
    assert Path("again.conllu").read_text() == Path("run/parsed.conllu").read_text()
    assert Validator(lang="ud", level=2, output=None).validate_files(["again.conllu"]).passed()


def test_sentences_of_one_word_and_of_very_many(parser_run):
    one, many = mitags.load(parser_run).parse([["dog"], ["the", "dog"] * 300])
    assert one == [(0, "root")]
    assert [relation == "root" for _, relation in many] == [head == 0 for head, _ in many]
    assert "takes 5,000" in refused("parse", parser_run, "-", input="a " * 5001)


@pytest.mark.parametrize(
    "options",
    [["identity"], ["pca", "--dim=4"], ["mlp", "--dim=4"], ["vib", "--dim=4", "--layer=1,3"]],
    ids=lambda options: options[0],
)
def test_vector_representations(write, encoder, treebank, options):
    text = write("a.conllu", "\n\n".join(treebank.read_text().split("\n\n")[:20]))
    run(
        "vib",
        text,
        "--dev",
        text,
        "--vectors",
        encoder,
        "--epochs=1",
        "--out=run",
        "--representation",
        *options,
    )
    assert run("parse", "run", text).stdout == Path("run/parsed.conllu").read_text()
    run("tag", "run", "-", "--to=npy", "--out=v.npy", input="a dog\nwalks")
    assert np.load("v.npy").shape == (3, 32 if options == ["identity"] else 4)
    assert "--to npy" in refused("tag", "run", text)


def test_parsing_from_gold_tags_and_from_another_run(treebank, induced):
    run("vib", treebank, "--representation=pos", "--epochs=1", "--out=pos")
    assert metrics_of("pos")["many_to_one"] == 100
    assert "gold tags" in refused("parse", "pos", "-", input="a dog")
    assert "--gold-column" in refused("parse", "pos", "-", input="a/DT dog/NN")

    shutil.copytree(induced, "source")
    run("vib", treebank, "--representation=tags:source", "--epochs=1", "--out=run")
    shutil.rmtree("source")
    assert run("tag", "run", treebank).stdout == (induced / "tags.txt").read_text()


def test_resuming_gives_the_uninterrupted_run(treebank, monkeypatch):
    command = ["vib", treebank, *QUICK, "--epochs=3", "--max-length=6", "--max-information=1"]
    run(*command, "--out=whole")
    epoch = Trainer.epoch

    def dying(self, number):
        if number == 2:
            raise mitags.MitagsError("killed")
        return epoch(self, number)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "epoch", dying)
        refused(*command, "--out=run")
    assert not Path("run").exists()
    assert "--resume" in refused(*command, "--out=run")
    assert "other settings" in refused(*command, "--out=run", "--resume", "--seed=1")
    assert "Resuming after epoch 2" in run(*command, "--out=run", "--resume").stderr
    for name in "model.safetensors", "parsed.conllu":
        assert Path("run", name).read_bytes() == Path("whole", name).read_bytes()
    assert not Path("run.partial").exists()
    assert max(map(len, mitags.read_corpus("run/parsed.conllu"))) == 6


@pytest.mark.parametrize(
    ("sentence", "message"),
    [("_/X/0/root " * 30, "blanked out"), ("a/X/0/root " * 5001, "takes 5,000")],
    ids=["blank", "long"],
)
def test_a_bad_test_set_is_refused_before_training(treebank, parser_run, write, sentence, message):
    test = write("test", conllu(sentence))
    assert message in refused("vib", treebank, "--test", test, *QUICK, "--out=run")
    assert not Path("run.partial").exists()
    assert message in refused("parse", parser_run, test)


@pytest.mark.parametrize("likelihood", ["heads", "tree"])
def test_several_roots_and_unseen_relations_do_not_stop_a_run(write, likelihood):
    train = write("train", conllu("a/X/0/root b/X/0/root", "a/X/2/dep b/X/0/root", "c/X/0/root"))
    dev = write("dev", conllu("a/X/2/new b/X/0/root"))
    run("vib", train, "--dev", dev, *QUICK, "--likelihood", likelihood, "--out=run")
    assert metrics_of("run")["las"] <= 50
    assert 0 < metrics_of("run")["information"]["tree_surprisal"] < 10


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a b\nc d\n", [], "no heads"),
        (conllu("a/X/2 b/X/1") * 2, [], "cycle"),
        (conllu("_/X/0/root") * 2, [], "blanked out"),
        (conllu("a/X/0/root") * 2, ["--k=4", "--dim=4"], "only one"),
        (conllu("a/X/0/root") * 2, ["--vectors=no/such/folder"], "Cannot load the vectors"),
        (conllu("a/X/0/root") * 2, ["--representation=mlp", "--beta=1"], "--beta does nothing"),
        (conllu("a/X/0/root") * 2, ["--objective=mmi"], "--extra-text"),
        (conllu("a/X/0/root") * 2, ["--task=tree"], "tags, trees"),
        ("a b\nc d\n", ["--task=tags"], "has none"),
        (conllu("a/X/0/root") * 2, ["--dim=2", "--max-information=1", "--likeliest-tags"], "unbou"),
        (conllu("a/X/0/root") * 2, ["--representation=tags:"], "Choose from"),
        (conllu("a/X/0/root b/X/1/dep") * 2, ["--max-length=1"], "Raise it"),
    ],
)
def test_bad_input(write, text, options, message):
    assert message in refused("vib", write("a", text), *QUICK, *options, "--out=run")
    assert [path.name for path in Path().iterdir()] == ["a"]
