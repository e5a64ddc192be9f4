"""Turn a column of text into numbers: TF-IDF of its terms, and the leading components of that.

The terms are runs of a few characters, which need no spaces and no rules for any one script.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from skewbench.data.words import MIN_ROWS

Terms = Literal["ngrams", "words"]

NGRAM_LENGTHS = (1, 4)  # part of the stored format
MOST_NGRAMS = 50_000
_SEARCHED_CHARACTERS = 1_000_000  # of distinct words, in which n-grams are looked for
_DECOMPOSED_TEXTS = 10_000


@dataclass(frozen=True)
class TextEncoding:
    """TF-IDF of the `vocabulary`, and then its leading `components` if there are any."""

    name: Any
    vocabulary: list[str]
    idf: np.ndarray
    components: np.ndarray | None
    terms: Terms = "words"

    @classmethod
    def fit_ngrams(cls, name: Any, column: Any, width: int, seed: int) -> Self | None:
        """With at most `width` components. None if no n-gram is in `MIN_ROWS` rows."""
        from sklearn.utils.extmath import randomized_svd

        rng = np.random.default_rng(seed)
        places, texts = _distinct_texts(column)
        vocabulary, idf = _common_ngrams(texts, np.bincount(places), rng)
        if not vocabulary:
            return None
        encoding = cls(name, vocabulary, idf, None, "ngrams")
        # With as many components as rows, the components would be those rows.
        count = min(width, len(places) // MIN_ROWS, len(texts), len(vocabulary))
        # Each text counts once, or else a few stock phrases would take up the components.
        tfidf = encoding.tfidf(rng.permutation(texts)[:_DECOMPOSED_TEXTS])
        components = randomized_svd(tfidf, count, n_iter=2, random_state=seed)[2]
        return replace(encoding, components=components)

    @classmethod
    def fit_words(cls, name: Any, column: Any, width: int, seed: int) -> Self | None:
        """The paper's encoding, which keeps every word, however rare. None if there is none."""
        from sklearn.decomposition import TruncatedSVD
        from sklearn.feature_extraction.text import TfidfVectorizer

        documents = _strings(column)
        vectorizer = TfidfVectorizer()
        if not any(map(vectorizer.build_analyzer(), documents)):
            return None
        words = vectorizer.fit_transform(documents)
        components = None
        if words.shape[1] > width:
            svd = TruncatedSVD(min(width, len(documents)), random_state=seed)
            components = svd.fit(words).components_
        return cls(name, vectorizer.get_feature_names_out().tolist(), vectorizer.idf_, components)

    @property
    def width(self) -> int:
        return len(self.vocabulary if self.components is None else self.components)

    def tfidf(self, column: Any) -> Any:
        """A sparse matrix with a column for each term, whose rows have length 1."""
        from sklearn.preprocessing import normalize

        if self.terms == "words":
            return self._vectorizer.transform(_strings(column))
        places, texts = _distinct_texts(column)
        words_in_texts, words = _count_words(texts)
        counts = words_in_texts @ self._vectorizer.transform(words)
        np.log(counts.data, out=counts.data)
        counts.data += 1
        counts.data *= self.idf[counts.indices]
        counts.sort_indices()  # so that a row's sums do not depend on the other rows
        return normalize(counts, copy=False)[places]

    def reduce(self, tfidf: Any) -> np.ndarray:
        return tfidf.toarray() if self.components is None else tfidf @ self.components.T

    @cached_property
    def _vectorizer(self) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer

        if self.terms == "ngrams":
            return _ngram_counter(self.vocabulary)
        vectorizer = TfidfVectorizer(vocabulary=self.vocabulary)
        vectorizer.idf_ = self.idf
        return vectorizer


@dataclass(frozen=True)
class TextBlock:
    """The sparse TF-IDF of a text, whose components are the columns from `start` to `stop`."""

    start: int
    stop: int
    tfidf: Any


class RowsWithText(np.ndarray):
    """An encoded matrix that also carries its texts' TF-IDF, for the models that can use it.

    Components lose the rarer terms, which are often the telling ones. To every other model this is
    a plain matrix. `X[rows]` keeps those rows' TF-IDF, and any other operation leaves it behind.
    """

    texts: Sequence[TextBlock] = ()

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        if isinstance(key, tuple) or np.ndim(part) != 2:
            return part
        return with_texts(part, [replace(text, tfidf=text.tfidf[key]) for text in self.texts])

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)


def with_texts(X: np.ndarray, texts: Sequence[TextBlock]) -> np.ndarray:
    if not texts:
        return X
    rows = X.view(RowsWithText)
    rows.texts = texts
    return rows


def carried_texts(X: Any) -> Sequence[TextBlock]:
    return X.texts if isinstance(X, RowsWithText) else ()


def pass_on_texts(source: Any, rows: Any, encoded: np.ndarray) -> np.ndarray:
    """`encoded` was made from these rows of `source`, and gets the texts that they carry."""
    return with_texts(encoded, carried_texts(source[rows])) if carried_texts(source) else encoded


def _common_ngrams(
    texts: np.ndarray, copies: np.ndarray, rng: np.random.Generator
) -> tuple[list[str], np.ndarray]:
    """The n-grams that enough rows have, in alphabetical order, and their inverse frequencies.

    `copies` counts the rows that hold each text.
    """
    words_in_texts, words = _count_words(texts)
    if not words:
        return [], np.empty(0)
    # Without spaces every sentence is a new word, and all their n-grams would fill the memory.
    if (share := _SEARCHED_CHARACTERS / sum(map(len, words))) < 1:
        some = rng.permutation(len(texts))[: max(MIN_ROWS, round(share * len(texts)))]
        copies = copies[some]
        words_in_texts, words = _count_words(texts[some])
    counter = _ngram_counter()
    present = words_in_texts @ counter.fit_transform(words)
    present.data[:] = 1
    in_texts = np.bincount(present.indices, minlength=present.shape[1])
    common = np.flatnonzero(copies.astype(np.float32) @ present >= MIN_ROWS)
    kept = np.sort(common[np.argsort(-in_texts[common], kind="stable")[:MOST_NGRAMS]])
    idf = 1 + np.log((1 + len(copies)) / (1 + in_texts[kept]))
    return counter.get_feature_names_out()[kept].tolist(), idf.astype(np.float32)


def _count_words(texts: np.ndarray) -> tuple[Any, list[str]]:
    """How often each text has each word. Words repeat, so each is cut into n-grams only once."""
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import CountVectorizer

    if not any(texts):
        return csr_matrix((len(texts), 0), dtype=np.float32), []
    counter = CountVectorizer(analyzer=str.split, dtype=np.float32)
    return counter.fit_transform(texts), counter.get_feature_names_out().tolist()


def _ngram_counter(vocabulary: list[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(
        analyzer="char_wb",
        ngram_range=NGRAM_LENGTHS,
        lowercase=False,
        vocabulary=vocabulary,
        dtype=np.float32,
    )


def _distinct_texts(column: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the distinct texts, and those texts, in one case and one form."""
    folded = [unicodedata.normalize("NFKC", text).casefold().strip() for text in _strings(column)]
    return pd.factorize(np.array(folded, dtype=object))


def _strings(column: Any) -> list[str]:
    return ["" if pd.isna(text) else str(text) for text in column]
