"""Training on equation 3 of Li and Eisner, with the checkpoint chosen on a dev set."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor

from mitags import progress
from mitags.bottleneck.model import ParsingModel
from mitags.bottleneck.presets import Preset
from mitags.bottleneck.views import to_device
from mitags.codes.loop import Terms, TrainingLoop, adam, load_weights, set_rate, weights_of
from mitags.corpus.batches import sentence_batches
from mitags.corpus.corpus import Corpus
from mitags.corpus.splits import required_trees
from mitags.devices import prefers_bfloat16
from mitags.errors import MitagsError
from mitags.storage.directory import replaced
from mitags.storage.state import State, nest, pack, part, unpack

CLIP = 5.0
# With no weight of its own, a KL term still trains r or s, so that it can be reported.
_FITTING_WEIGHT = 1e-3
# How β follows a limit on I(X;T), and how far below the limit it aims.
_BETA_STEP, _STIFFNESS, _LIMIT_MARGIN = 0.1, 8.0, 0.95
_BETA_RANGE = (1e-4, 10.0)


@dataclass(frozen=True)
class Plan:
    preset: Preset
    beta: float
    gamma: float
    max_information: float | None
    epochs: int
    samples: int
    batch_size: int
    learning_rate: float
    weight_decay: float


class Trainer:
    def __init__(self, model: ParsingModel, plan: Plan, train: Corpus, dev: Corpus) -> None:
        self.model, self.plan, self.network = model, plan, model.network
        self._train, self._dev, trees = train, dev, required_trees(train)
        self._lookup, self._dev_lookup = model.open(train), model.open(dev)
        self._gold = to_device(
            np.stack([trees.heads, model.relations.numbered(trees)]), model.device
        )
        self._temperature = torch.ones((), device=model.device)
        self.beta = torch.tensor(plan.beta, device=model.device)

        groups = [list(self.network.parameters())]
        if plan.preset.alternates and (encoder := list(self.network.encoder_parameters())):
            groups = [[w for w in groups[0] if all(w is not own for own in encoder)], encoder]
        self._optimizers = [
            adam(group, plan.learning_rate, plan.preset.adam_betas, plan.weight_decay)
            for group in groups
        ]
        step = torch.autocast("cpu", enabled=prefers_bfloat16(model.device))(self._terms)
        # The determinant of the exact likelihood reads values back.
        self._loops = [
            TrainingLoop(step, optimizer, CLIP, replay=not model.exact)
            for optimizer in self._optimizers
        ]
        self.curves: list[dict[str, float]] = []
        self._best: State = {}

    def run(self, checkpoint: Path | None, signature: str) -> None:
        """Train, and leave the network at its best epoch.

        `signature` identifies the settings and the data, so that only the same run is resumed.
        """
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint, signature)
        for epoch in range(len(self.curves), self.plan.epochs):
            record = self.epoch(epoch) | self.dev_scores()
            self.curves.append(record)
            if self.best_epoch == epoch:
                self._best = weights_of(self.network)
            progress.say(
                f"Epoch {epoch + 1}: "
                + ", ".join(f"{name} {value:.3f}" for name, value in record.items())
            )
            if checkpoint:
                with replaced(checkpoint) as draft:
                    draft.write_bytes(pack(self._state(signature)))
        load_weights(self.network, self._best)

    @property
    def best_epoch(self) -> int:
        """The best dev LAS among the epochs within `max_information`, or the nearest to it."""

        def merit(epoch: int) -> tuple[float, float, int]:
            record, limit = self.curves[epoch], self.plan.max_information
            excess = max(0.0, record["dev_prior_kl"] - limit) if limit else 0.0
            return -excess, record["dev_las"], epoch

        return max(range(len(self.curves)), key=merit)

    def epoch(self, epoch: int) -> dict[str, float]:
        """The terms' means, in nats a token. Each epoch has its own seed, so resuming is exact."""
        rng = np.random.default_rng([self.model.seed, epoch])
        torch.manual_seed(int(rng.integers(2**63)))
        loop = self._loops[epoch % len(self._loops)]
        self.network.train()
        terms = loop.epoch(self._steps(epoch, loop.optimizer, rng))
        del terms["loss"]
        return terms | ({"beta": float(self.beta)} if self.plan.max_information else {})

    def dev_scores(self) -> dict[str, float]:
        scores = self.model.attachment_scores(self._dev, self._dev_lookup)
        if self.plan.max_information:
            scores["prior_kl"] = self.model.information(self._dev, self._dev_lookup)["prior_kl"]
        return {f"dev_{name}": value for name, value in scores.items()}

    def _steps(
        self, epoch: int, optimizer: torch.optim.Optimizer, rng: np.random.Generator
    ) -> Iterator[tuple[Tensor, float]]:
        """[sentence, word] token indices, and a weight with which every token counts alike."""
        plan, preset = self.plan, self.plan.preset
        batches = sentence_batches(self._train, plan.batch_size, preset.most_sentences, rng)
        weight = len(batches) / len(self._train.ids)
        tokens = to_device(np.concatenate(batches, axis=None), self.model.device)
        parts = tokens.split([at.size for at in batches])
        for index, at in enumerate(progress.track(parts, f"Epoch {epoch + 1} of {plan.epochs}")):
            done = (epoch + index / len(batches)) / plan.epochs
            set_rate(optimizer, plan.learning_rate * preset.rate_factor(done))
            self._temperature.fill_(preset.temperature(epoch, done))
            yield at.view(batches[index].shape), weight

    def _terms(self, at: Tensor, weight: float) -> Terms:
        """−E log q(y|t) + β KL(p(t|x) ‖ r(t)) + γ KL(p(t|x) ‖ s(t|x̂))"""
        network, plan = self.network, self.plan
        seen = self._lookup(at)
        codes: Any = network.encode(seen.tokens)
        samples = plan.samples if network.is_bottleneck else 1
        tags = codes.likeliest() if not network.is_bottleneck else self._draw(codes, at, samples)
        heads, relations = self._gold[:, at].repeat(1, samples, 1)
        nats = network.parser.surprisal(network.decode(tags), heads, relations, self.model.exact)
        terms = {"tree_surprisal": nats.sum() * weight / samples}
        loss = terms["tree_surprisal"]
        if network.is_bottleneck:
            fixed = codes._make(tensor.detach() for tensor in codes)
            for name, other, strength in (
                ("prior_kl", network.prior(), plan.beta),
                ("type_kl", network.type_encoder(seen.types), plan.gamma),
            ):
                divergence = (codes if strength else fixed).divergence(other)
                terms[name] = divergence.sum() * weight
                factor = self._beta(divergence) if strength and name == "prior_kl" else strength
                loss = loss + (factor if strength else _FITTING_WEIGHT) * terms[name]
        return {"loss": loss, **terms}

    def _draw(self, codes: Any, at: Tensor, samples: int) -> Tensor:
        """[sample · sentence, word, width]"""
        uniform = torch.rand(samples, *at.shape, self.network.width, device=self.model.device)
        return codes.sample(uniform, self._temperature).flatten(0, 1)

    def _beta(self, divergence: Tensor) -> Tensor:
        """Under a limit on I(X;T), this is an augmented Lagrangian.

        β rises while the tags say too much, and a penalty acts at once: without it they overshoot
        early, and a saturated encoder is slow to come back.
        """
        if not (limit := self.plan.max_information):
            return self.beta
        excess = (divergence.detach().mean() / (_LIMIT_MARGIN * limit) - 1).clip(max=1)
        self.beta.mul_((_BETA_STEP * excess).exp()).clip_(*_BETA_RANGE)
        return self.beta + _STIFFNESS * excess.clip(min=0) / limit

    def _state(self, signature: str) -> State:
        state: State = {
            "run": [signature, json.dumps(self.curves)],
            "beta": self.beta.cpu().numpy(),
        }
        state |= nest("weights", weights_of(self.network)) | nest("best", self._best)
        for number, optimizer in enumerate(self._optimizers):
            for index, moments in optimizer.state_dict()["state"].items():
                arrays = {name: value.cpu().numpy() for name, value in moments.items()}
                state |= nest(f"adam.{number}.{index}", arrays)
        return state

    def _resume(self, checkpoint: Path, signature: str) -> None:
        try:
            state = unpack(checkpoint.read_bytes())
        except SafetensorError:
            raise MitagsError(f"{checkpoint} is damaged. Start again with `force=True`.") from None
        if state["run"][0] != signature:
            raise MitagsError(
                f"{checkpoint} comes from other settings or data. "
                "Repeat the first command with `resume=True`, or start again with `force=True`."
            )
        self.curves, self._best = json.loads(state["run"][1]), part("best", state)
        self.beta = torch.tensor(state["beta"], device=self.model.device)
        load_weights(self.network, part("weights", state))
        for number, optimizer in enumerate(self._optimizers):
            saved = optimizer.state_dict()
            for key, array in part(f"adam.{number}", state).items():
                index, name = key.split(".")
                saved["state"].setdefault(int(index), {})[name] = torch.tensor(array)
            optimizer.load_state_dict(saved)
        progress.say(f"Resuming after epoch {len(self.curves)}.")
