"""Finding sentences that are near copies: at most one word in five is inserted, deleted or replaced."""

from collections.abc import Iterable, Sequence

from rapidfuzz.distance import Levenshtein

_WORDS_PER_EDIT = 5
_MAX_WORDS = 200  # longer rows are compared by their beginnings
_MAX_CANDIDATES_PER_WORD = 200  # keeps the search linear in the number of sentences


class NearCopyIndex:
    """An inverted index of sentences, each a sequence of words."""

    def __init__(self, sentences: Iterable[Sequence[str]] = ()) -> None:
        self._sentences: list[tuple[str, ...]] = []
        self._first_indices: dict[tuple[str, ...], int] = {}
        self._postings: dict[str, list[int]] = {}
        for words in sentences:
            self.add_sentence(words)

    def add_sentence(self, words: Sequence[str]) -> None:
        index, sentence = len(self._sentences), tuple(words[:_MAX_WORDS])
        self._sentences.append(sentence)
        if sentence and self._first_indices.setdefault(sentence, index) == index:
            for word in set(sentence):
                self._postings.setdefault(word, []).append(index)

    def find_near_copy(self, words: Sequence[str]) -> int | None:
        """Return the index, in order of addition, of a near copy of `words`."""
        sentence = tuple(words[:_MAX_WORDS])
        if sentence in self._first_indices:
            return self._first_indices[sentence]
        # Prefix filtering: k edits remove at most k words, so a near copy has one of the k + 1 rarest.
        postings = sorted((self._postings.get(word, []) for word in sentence), key=len)
        rarest_postings = postings[: len(sentence) // (_WORDS_PER_EDIT - 1) + 1]
        for index in sorted({index for indices in rarest_postings for index in indices[-_MAX_CANDIDATES_PER_WORD:]}):
            candidate = self._sentences[index]
            max_edits = max(len(sentence), len(candidate)) // _WORDS_PER_EDIT
            if Levenshtein.distance(sentence, candidate, score_cutoff=max_edits) <= max_edits:
                return index
        return None


def find_repeated_sentences(sentences: Iterable[Sequence[str]]) -> dict[int, int]:
    """Map the index of each sentence that is a near copy of an earlier one to the index of that one."""
    index, originals = NearCopyIndex(), {}
    for row, words in enumerate(sentences):
        if (original := index.find_near_copy(words)) is not None:
            originals[row] = original
        index.add_sentence(words)
    return originals
