import hashlib
import io
import string
import sys
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from unittest import mock

import pytest
import torch
from hypothesis import settings
from support import run

from mitags.bottleneck.presets import PRESETS
from mitags.formats.demo import demo_lines, demo_sentences
from mitags.formats.treebanks import build_treebank

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)  # the models here are too small to gain from more

FULL_SIZE = dict(PRESETS)
SMALL_PARSER = {"tag": 32, "lstm": 32, "lstm_layers": 1, "arc": 64, "label": 16}
SMALL_VECTORS = {"word": 32, "character": 8, "context": 16}


@pytest.fixture(scope="session", autouse=True)
def small_parsers():
    """The presets' own sizes take several times as long, and few tests are about those."""
    for name, preset in FULL_SIZE.items():
        architecture = replace(preset.architecture, **SMALL_PARSER, **SMALL_VECTORS)
        PRESETS[name] = replace(preset, architecture=architecture)


@pytest.fixture
def full_size():
    """Gives the presets their own sizes, as any other process has them."""
    with mock.patch.dict(PRESETS, FULL_SIZE):
        yield


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MITAGS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        # A worker takes seconds to import torch, so only the tests that ask for workers get any.
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        yield


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def importable(tmp_path, monkeypatch):
    """Puts a folder on the path. Its modules are forgotten afterwards, as names may recur."""
    folders = []

    def add(folder):
        folders.append(tmp_path / folder)
        monkeypatch.syspath_prepend(folders[-1])

    yield add
    for folder in folders:
        for source in folder.glob("*.py"):
            sys.modules.pop(source.stem, None)


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture(scope="session")
def demo():
    return build_treebank(demo_sentences())


@pytest.fixture(scope="session")
def small():
    """200 sentences of the demo, with their trees."""
    return build_treebank(demo_sentences("dev"))


@pytest.fixture(scope="session")
def tiny():
    return build_treebank(islice(demo_sentences("test"), 30))


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    """`small` as a file."""
    path = tmp_path_factory.mktemp("treebank") / "small.conllu"
    path.write_text("".join(demo_lines("dev")))
    return path


@pytest.fixture(scope="session")
def induced(tmp_path_factory, treebank):
    out = tmp_path_factory.mktemp("runs") / "induced"
    run("induce", treebank, "--out", out)
    return out


@pytest.fixture(scope="session")
def parser_run(tmp_path_factory, treebank):
    out = tmp_path_factory.mktemp("runs") / "parser"
    with mock.patch.dict(PRESETS, FULL_SIZE):
        run("vib", treebank, "--vectors=builtin", "--k=16", "--epochs=2", "--out", out)
    return out


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A folder with a random BERT of three layers, whose pieces are letters, 24 at most."""
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_letters + string.digits + ".,!"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    tokenizer = BertTokenizerFast.from_pretrained(folder, do_lower_case=False, model_max_length=24)
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 24}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=3, num_attention_heads=2, **sizes)
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    return str(folder)


def _zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


@pytest.fixture
def mirror(tmp_path_factory, monkeypatch):
    """A local server laid out like the data sets' own. Gives its folder and its requests."""
    root, requests = tmp_path_factory.mktemp("mirror"), []
    text = {
        split: "".join(demo_lines("dev" if split == "train" else "test"))
        for split in ("train", "dev", "test")
    }
    packages = {
        "treebank": {"treebank/combined/wsj_0001.mrg": "( (S (NNS Dogs) (VBP bark)) )\n"},
        "brown": {"brown/ca01": "\n\tThe/at 1/2/cd dog/nn-tl\n", "brown/README": "Not a text."},
        "universal_tagset": {"universal_tagset/en-brown.map": "AT\tDET\nCD\tNUM\nNN-TL\tNOUN\n"},
        "universal_treebanks_v20": {"utb/std/sv/sv-universal-dev.conll": text["train"]},
    }
    entries = []
    (root / "packages/corpora").mkdir(parents=True)
    for name, files in packages.items():
        (root / f"packages/corpora/{name}.zip").write_bytes(data := _zipped(files))
        checksum = hashlib.md5(data).hexdigest()
        entries.append(
            f'<package id="{name}" subdir="corpora" checksum="{checksum}" license="Free"/>'
        )
    (root / "index.xml").write_text(
        f"<nltk_data><packages>{''.join(entries)}</packages></nltk_data>"
    )
    release = {f"UD-r2.3/en_ewt-ud-{split}.conllu": lines for split, lines in text.items()}
    (root / "UD_English-EWT/archive/refs/tags").mkdir(parents=True)
    (root / "UD_English-EWT/archive/refs/tags/r2.3.zip").write_bytes(
        _zipped(release | {"UD-r2.3/README.md": "# Summary\nLicense: CC BY-SA 4.0\n"})
    )

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for variable in ("MITAGS_NLTK_URL", "MITAGS_UD_URL"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("MITAGS_CACHE", str(tmp_path_factory.mktemp("downloads")))
        yield root, requests
        server.shutdown()
