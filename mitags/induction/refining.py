"""The fourth stage: from a code for each word to codes in context, by co-training.

Each round fits the context encoder to the words' codes, and then each word's mixture of codes to
its tokens' contexts, by EM. A word keeps a further code only if that suits many of its tokens.
"""

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import Corpus
from mitags.corpus.counting import summed_by
from mitags.induction.stages import Refine
from mitags.models.context import ContextScores
from mitags.models.lexicon import certain, softmax
from mitags.models.model import Tagging

MOST_TOKENS = 500_000  # that are read
PRIOR_TOKENS = 2.0  # what a word's code before this stage counts for
OPENNESS = 0.2  # the share of a word's mixture that is at first spread over all codes
# A further code must account for this share of a word's tokens, and this many more.
SECOND_USE_SHARE, SECOND_USE_TOKENS = 0.25, 10
_STEPS_A_ROUND = 2
_CHUNK_TOKENS = 2**14


def refine(
    corpus: Corpus, codes: np.ndarray, k: int, how: Refine
) -> tuple[sparse.csr_array, ContextScores | None]:
    """[word, code] probabilities, and the context encoder that chooses among them."""
    sample, table = corpus.sample(MOST_TOKENS), certain(codes, k)
    words = np.flatnonzero(sample.counts > SECOND_USE_TOKENS)
    counts, prior = sample.counts[words, None], table[words].toarray()
    mixtures = (1 - OPENNESS) * prior + OPENNESS * (sample.counts @ table) / len(sample.ids)
    for _ in range(how.rounds):
        context = ContextScores.learn(sample, table, how.window)
        rows, scores = _contexts_of(words, sample, context)
        for _ in range(_STEPS_A_ROUND):
            logs = np.log(mixtures + 1e-9, dtype=np.float32)
            tokens = summed_by(rows, softmax(logs[rows] + scores), len(words))
            mixtures = (tokens + PRIOR_TOKENS * prior) / (counts + PRIOR_TOKENS)
        is_kept = (tokens > SECOND_USE_SHARE * counts + SECOND_USE_TOKENS) | (prior > 0)
        table = _with_rows(certain(codes, k), words, mixtures * is_kept)
    if how.in_context:
        return table, ContextScores.learn(sample, table, how.window)
    return certain(Tagging.likeliest(table).codes, k), None


def _contexts_of(
    words: np.ndarray, corpus: Corpus, context: ContextScores
) -> tuple[np.ndarray, np.ndarray]:
    """For each token of those words: the word's place among them, and its context's scores."""
    places = np.full(len(corpus.vocabulary), -1)
    places[words] = np.arange(len(words))
    chunks = (chunk for _, chunk in corpus.spans(_CHUNK_TOKENS))
    scores = [context.of_tokens(own, own.ids, own.ids)[places[own.ids] >= 0] for own in chunks]
    rows = places[corpus.ids]
    return rows[rows >= 0], np.concatenate(scores)


def _with_rows(table: sparse.csr_array, words: np.ndarray, rows: np.ndarray) -> sparse.csr_array:
    order = np.arange(table.shape[0])
    order[words] = table.shape[0] + np.arange(len(words))
    new = sparse.csr_array(rows / rows.sum(1, keepdims=True), dtype=np.float32)
    return sparse.vstack([table, new], "csr")[order]
