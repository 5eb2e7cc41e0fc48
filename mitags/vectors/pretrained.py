"""Frozen word vectors from any Hugging Face encoder."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mitags import progress
from mitags.corpus.corpus import Corpus
from mitags.devices import prefers_bfloat16
from mitags.errors import MitagsError, check_count
from mitags.vectors.pieces import added_pieces, piece_shares, windows, word_pieces
from mitags.vectors.store import DTYPE, digest, open_store

_SENTENCES_A_BATCH = 32
_MOST_PIECES = 512
_LIMIT = float(np.finfo(DTYPE).max)


class PretrainedVectors:
    """A word's vector is the mean over its pieces, in each of `layers`, joined end to end.

    Layers count from 1. The default is those a third, a half and two thirds of the way up, where
    encoders hold most syntax. `revision` pins the weights: a hub commit, or a folder's checksum.
    """

    def __init__(
        self,
        name: str,
        layers: Sequence[int] | None = None,
        revision: str | None = None,
        device: str = "cpu",
    ) -> None:
        from transformers import AutoConfig

        self._device, is_folder = device, Path(name).is_dir()
        self.name = str(Path(name).resolve()) if is_folder else name
        self._hub_revision = None if is_folder else revision
        with self._loading():
            self._config = AutoConfig.from_pretrained(name, revision=self._hub_revision)
            depth, self.type_size = self._config.num_hidden_layers, self._config.hidden_size
            self.revision = _checksum(Path(name)) if is_folder else _commit(name, revision)
        if revision not in (None, self.revision):
            raise MitagsError(
                f"The vectors in {name} have changed since this run was trained. "
                "Put the old ones back, or train again."
            )
        self.layers = sorted(set(layers or (max(1, depth * sixth // 6) for sixth in (2, 3, 4))))
        for layer in self.layers:
            check_count("layers", layer, 1, depth)
        self.token_size = self.type_size * len(self.layers)
        # Higher layers are not run. Some encoders normalise their last, so the key has the depth.
        self._store_name = digest(self.revision, self.layers[-1]).hex()

    @property
    def settings(self) -> dict[str, Any]:
        """What a saved run needs in order to find these same vectors."""
        return {"vectors": self.name, "layers": self.layers, "revision": self.revision}

    def tokens(self, corpus: Corpus) -> np.ndarray:
        """[token, token_size]: each word in its sentence."""
        vectors = np.empty((len(corpus.ids), len(self.layers), self.type_size), DTYPE)
        sentences, slots = list(corpus), corpus.split(vectors)
        with open_store(self._store_name) as store:

            def fetch(index: int) -> bool:
                for place, layer in enumerate(self.layers):
                    if (found := store.get(digest(layer, sentences[index]))) is None:
                        return False
                    slots[index][:, place] = found.reshape(-1, self.type_size)
                return True

            missing = [index for index, words in enumerate(sentences) if words and not fetch(index)]
            if missing:
                progress.say(f"Encoding {len(missing):,} sentences with {self.name}, once only.")
                pieces = self._pieces(corpus.vocabulary)
                texts = [[pieces[word] for word in ids] for ids in corpus.split(corpus.ids)]
                missing.sort(key=lambda index: sum(map(len, texts[index])))
            for start in progress.track(range(0, len(missing), _SENTENCES_A_BATCH), "Encoding"):
                batch = missing[start : start + _SENTENCES_A_BATCH]
                self._encode([texts[index] for index in batch], [slots[index] for index in batch])
                store.put(
                    (digest(layer, sentences[index]), slots[index][:, place])
                    for index in batch
                    for place, layer in enumerate(self.layers)
                )
        return vectors.reshape(len(corpus.ids), self.token_size)

    def types(self, words: Sequence[str]) -> np.ndarray:
        """[word, type_size]: the embedding layer, free of context and position."""
        key = digest("types", words)
        with open_store(self._store_name) as store:
            if (vectors := store.get(key)) is None:
                table = self._model.get_input_embeddings().weight.detach().float().cpu().numpy()
                vectors = np.stack([table[pieces].mean(0) for pieces in self._pieces(words)])
                store.put([(key, vectors)])
        return vectors.astype(DTYPE).reshape(len(words), -1)

    @torch.inference_mode()
    def _encode(self, sentences: list[list[list[int]]], slots: list[np.ndarray]) -> None:
        """Fill each sentence's [word, layer, size] slot from its words' pieces."""
        before, after = added_pieces(self._tokenizer)
        jobs = [
            (words[window.seen], window, slot)
            for words, slot in zip(sentences, slots, strict=True)
            for window in windows(list(map(len, words)), self._room)
        ]
        for start in range(0, len(jobs), _SENTENCES_A_BATCH):
            batch = jobs[start : start + _SENTENCES_A_BATCH]
            states = self._states([[*before, *chain(*words), *after] for words, _, _ in batch])
            sizes = [list(map(len, words)) for words, _, _ in batch]
            shares = torch.from_numpy(piece_shares(sizes, len(before), states.shape[1]))
            means = (shares.to(self._device) @ states).clip(-_LIMIT, _LIMIT).half().cpu().numpy()
            for (_, (seen, kept), slot), own in zip(batch, means, strict=True):
                own = own[kept.start - seen.start : kept.stop - seen.start]
                slot[kept] = own.reshape(len(own), len(self.layers), -1)

    def _states(self, rows: list[list[int]]) -> torch.Tensor:
        """[row, piece, token_size]"""
        ids = torch.nn.utils.rnn.pad_sequence(
            list(map(torch.tensor, rows)), True, self._tokenizer.pad_token_id or 0
        )
        mask = torch.arange(ids.shape[1]) < torch.tensor(list(map(len, rows)))[:, None]
        hidden = self._model(
            input_ids=ids.to(self._device),
            attention_mask=mask.long().to(self._device),
            output_hidden_states=True,
        ).hidden_states
        return torch.cat([hidden[at] for at in self.layers], 2).float()

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        return word_pieces(self._tokenizer, words, self._room // 2)

    @cached_property
    def _room(self) -> int:
        """How many pieces of words the encoder takes at once."""
        positions = getattr(self._config, "max_position_embeddings", _MOST_PIECES)
        limit = min(self._tokenizer.model_max_length, positions, _MOST_PIECES)
        return limit - sum(map(len, added_pieces(self._tokenizer)))

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        with self._loading():
            # Without the space, byte-level tokenizers glue every word to the one before.
            return AutoTokenizer.from_pretrained(
                self.name, revision=self._hub_revision, add_prefix_space=True
            )

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModel, AutoModelForTextEncoding

        loader = AutoModelForTextEncoding if self._config.is_encoder_decoder else AutoModel
        # Loading may draw random numbers, and a run must not depend on what is cached.
        with self._loading(), torch.random.fork_rng(devices=[]):
            model = loader.from_pretrained(
                self.name, revision=self._hub_revision, num_hidden_layers=self.layers[-1]
            )
        dtype = torch.bfloat16 if prefers_bfloat16(self._device) else torch.float32
        return model.to(self._device, dtype).eval()

    @contextmanager
    def _loading(self) -> Iterator[None]:
        from transformers.utils import logging

        logging.set_verbosity_error()  # it would list the unused upper layers
        logging.disable_progress_bar()
        try:
            yield
        except Exception as error:  # the hub, tokenizers and safetensors each have their own kinds
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise MitagsError(
                f"Cannot load the vectors {self.name!r}: {cause}. Give the name of a Hugging Face "
                "encoder or a folder that holds one."
            ) from None


def _commit(name: str, revision: str | None) -> str:
    from huggingface_hub import hf_hub_download

    # The hub's cache keeps each file in a folder named after its commit.
    return Path(hf_hub_download(name, "config.json", revision=revision)).parent.name


def _checksum(folder: Path) -> str:
    checksum = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in (".safetensors", ".bin", ".json", ".txt", ".model"):
            with path.open("rb") as file:
                checksum.update(hashlib.file_digest(file, "sha256").digest())
    return checksum.hexdigest()
