"""One request to the poet: sample candidates, make sure that they cover the topic, and rank them."""

import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from transformers import LogitsProcessor

from seq2seq_hf.errors import UserError
from seq2seq_hf.poetry.alphabet import Alphabet
from seq2seq_hf.poetry.analysis import analyze_lines
from seq2seq_hf.poetry.backends import Backend
from seq2seq_hf.poetry.checker import build_check
from seq2seq_hf.poetry.constraints import (
    FormLogitsProcessor,
    FreeFormLogitsProcessor,
    RegulatedFormLogitsProcessor,
    assign_template_tones,
)
from seq2seq_hf.poetry.decoding import Prompts, sample_poems
from seq2seq_hf.poetry.forms import BLANK, STOPS, split_lines
from seq2seq_hf.poetry.line_filter import LineFilter
from seq2seq_hf.poetry.penalties import (
    CharacterPenaltyLogitsProcessor,
    CopyPenaltyLogitsProcessor,
    FrequencyPenaltyLogitsProcessor,
)
from seq2seq_hf.poetry.pingshui import LEVEL_CLASS, get_sound
from seq2seq_hf.poetry.poem import Poem
from seq2seq_hf.poetry.readings import find_rhyme_group, fold_text
from seq2seq_hf.poetry.request import Request
from seq2seq_hf.poetry.scripts import Scripts
from seq2seq_hf.poetry.template import PoemTemplate
from seq2seq_hf.poetry.topics import Term, infer_topic, parse_topic

_BATCH_SIZE = 64
_EXTRA_CANDIDATES = 7  # sampled beyond `count`, so that the first poem is the best of at least eight
_TITLE_GAIN_WEIGHT, _COVERAGE_WEIGHT = 0.5, 0.5  # beside the mean log-probability, in nats
_DOUBLING_WEIGHT = 0.1  # a doubled character is so predictable that likelihood alone favours it
_INAUSPICIOUS = "死亡墓墳冢葬喪哭屍歿棺鬼哀悲"  # an acrostic is usually a gift


class _Candidate(NamedTuple):
    lines: list[str]
    """In Traditional characters."""
    stops: str
    score: float
    is_on_topic: bool


class Composition:
    def __init__(self, backend: Backend, alphabet: Alphabet, request: Request) -> None:
        self._backend, self._alphabet, self._request = backend, alphabet, request
        typed = [request.start, request.acrostic, *request.keep.values(), request.topic, request.keywords]
        self._scripts = Scripts.detect(typed, request.script)
        fixed = request.form, request.start, request.acrostic, request.keep
        self._output_template = PoemTemplate.parse(*fixed, self._scripts.to_output)
        self._template = PoemTemplate.parse(*fixed, self._scripts.to_model)
        topic = parse_topic(request.topic, request.keywords)
        topic = topic if topic.terms or not request.acrostic else infer_topic(request.acrostic)
        scripts = self._scripts._replace(is_input_traditional=False)  # the dictionary's words are Simplified
        self._topic, self._output_topic = map(topic.convert_script, (scripts.to_model, scripts.to_output))
        if request.rhyme.strip() and not self._template.form:
            raise UserError("Free form leaves rhyme to the model. Choose a regulated form, or leave out the rhyme.")
        self._rhyme = get_sound(LEVEL_CLASS, find_rhyme_group(request.rhyme)) if request.rhyme.strip() else 0
        self._generator = np.random.default_rng(request.seed)

    def compose_poems(self) -> list[Poem]:
        """Return the best `count` poems. If too few cover the topic, sample more with its keywords fixed in place."""
        count = self._request.count
        candidates: list[_Candidate] = []
        if self._can_write_keywords():
            candidates += self._sample_candidates(self._template, count + _EXTRA_CANDIDATES)
        missing_count = count - sum(candidate.is_on_topic for candidate in candidates)
        if missing_count > 0:
            # Several templates, so that the keyword is not at the same position in every poem.
            sizes = np.array_split(range(missing_count + _EXTRA_CANDIDATES), 1 + min(missing_count // 2, 15))
            for rows in sizes:
                candidates += self._sample_candidates(self._insert_keywords(), len(rows))
        candidates.sort(key=lambda candidate: (not candidate.is_on_topic, -candidate.score))
        return sorted(map(self._build_poem, candidates[:count]), key=lambda poem: -poem.score)

    def _can_write_keywords(self) -> bool:
        """Whether the model can write the required keywords by itself; true if there are none."""
        return all(any(map(self._is_writable, term.keywords)) for term in self._topic.required_terms)

    def _is_writable(self, word: str) -> bool:
        is_allowed = self._alphabet.sounds if self._template.form else self._alphabet.is_character
        return all(is_allowed[self._alphabet.get_variant_ids(character)].any() for character in word)

    def _insert_keywords(self) -> PoemTemplate:
        """Fix a keyword of each required term at a random position among those that violate the fewest rules."""
        template, topic = self._template, self._topic
        for term in topic.required_terms:
            if term.is_covered(list(map(fold_text, template.lines))):
                continue
            options = [option for keyword in term.keywords for option in template.insert_word(keyword)]
            options = [options[index] for index in self._generator.permutation(len(options))]
            cost = self._compute_cost(template)
            # Only the user's own keyword may break a rule.
            fallback = min(options, key=self._compute_cost, default=None) if topic.has_user_keywords else template
            chosen = next((option for option in options if self._compute_cost(option) <= cost), fallback)
            if chosen is None:
                raise UserError(f"The fixed lines leave no room for the keyword {term.word}. Keep fewer, or drop it.")
            template = chosen
        return template

    def _compute_cost(self, template: PoemTemplate) -> tuple[int, ...]:
        return assign_template_tones(template, self._rhyme)[0][0].cost if template.form else ()

    def _build_prompts(self) -> Prompts:
        """Return one prompt for each choice of keywords, so that the candidates differ in wording."""
        alphabet, title = self._alphabet, self._alphabet.spell(self._topic.title)
        choices = [list(filter(self._is_writable, term.keywords)) or term.keywords for term in self._topic.terms]
        keyword_lists = [
            [alphabet.spell(words[index % len(words)]) for words in choices]
            for index in range(max(map(len, choices), default=1))
        ]
        titles = [title, ""] if title and self._request.topic_strength != 1 else [title]
        form = self._template.form
        return [[alphabet.tokens.prompt(text, form, keywords) for keywords in keyword_lists] for text in titles]

    def _build_penalties(self, form: FormLogitsProcessor) -> list[LogitsProcessor]:
        keywords = [keyword for term in self._topic.terms for keyword in (term.word, *term.keywords)]
        first_characters = [word[0] for word in (self._topic.title, *keywords) if word]
        avoided = sorted(set(_INAUSPICIOUS) - set("".join(keywords))) if self._request.acrostic.strip() else []
        penalties = [
            FrequencyPenaltyLogitsProcessor(form, self._request.repetition_penalty),
            CharacterPenaltyLogitsProcessor(form, first_characters, avoided),
        ]
        if self._backend.model.config.line_filter_bytes:
            line_filter = LineFilter(self._backend.model.get_buffer("line_filter").cpu().numpy())
            penalties.append(CopyPenaltyLogitsProcessor(form, line_filter))
        return penalties

    def _sample_candidates(self, template: PoemTemplate, count: int) -> Iterator[_Candidate]:
        form: FormLogitsProcessor
        if template.form:
            form = RegulatedFormLogitsProcessor(self._alphabet, template, 0, self._rhyme)
        else:
            form = FreeFormLogitsProcessor(self._alphabet, template, 0)
        prompts, penalties, terms = self._build_prompts(), self._build_penalties(form), self._topic.terms
        for start in range(0, count, _BATCH_SIZE):
            generators = self._generator.spawn(min(_BATCH_SIZE, count - start))
            for sample in sample_poems(self._backend, prompts, form, penalties, self._request, generators):
                # `<unk>` stands only where the template has a character.
                forms = (self._alphabet.standard_forms[token] for token in sample.ids)
                text = "".join(form if len(form) == 1 else "〇" for form in forms)
                lines = _overlay_template(split_lines(text), template)
                missing = _find_missing_terms(terms, lines)
                score = sample.log_probability + _TITLE_GAIN_WEIGHT * sample.title_gain
                score -= _COVERAGE_WEIGHT * len(missing) + _DOUBLING_WEIGHT * sum(map(operator.eq, text, text[1:]))
                is_on_topic = not any(term in missing for term in self._topic.required_terms)
                yield _Candidate(lines, "".join(filter(STOPS.__contains__, text)), score, is_on_topic)

    def _build_poem(self, candidate: _Candidate) -> Poem:
        analysis, traditional = analyze_lines(candidate.lines, traditional=True), self._scripts.is_output_traditional
        simplified = ["".join(reading.simplified for reading in line) for line in analysis.readings]
        lines = _overlay_template(candidate.lines if traditional else simplified, self._output_template)
        return Poem(
            lines=lines,
            stops=candidate.stops,
            form=self._template.form.name if self._template.form else "free",
            topic=self._output_topic,
            script=self._scripts.output_name,
            seed=self._request.seed,
            score=candidate.score,
            check=build_check(analysis, lines, traditional),
        )


def _find_missing_terms(terms: Sequence[Term], lines: list[str]) -> list[Term]:
    folded_lines = list(map(fold_text, lines))
    return [term for term in terms if not term.is_covered(folded_lines)]


def _overlay_template(lines: list[str], template: PoemTemplate) -> list[str]:
    """Return `lines` with the template's own characters, which the model may have read as others."""
    overlaid = list(lines)
    for index, fixed in enumerate(template.lines):
        start = "".join(old if new == BLANK else new for new, old in zip(fixed, lines[index], strict=False))
        overlaid[index] = start + lines[index][len(start) :]
    return overlaid
