"""One call of a `Translator`: parse each text, translate its units along a route, and serialize it."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from seq2seq_hf.documents import Glossary, parse_document
from seq2seq_hf.documents.formats import validate_format
from seq2seq_hf.documents.projection import AlignedText
from seq2seq_hf.documents.translation import TextTranslator, batch_by_size, translate_units
from seq2seq_hf.documents.units import Document, Unit, iterate_units
from seq2seq_hf.errors import LanguageWarning, UserError
from seq2seq_hf.text.languages import language_name
from seq2seq_hf.translation.files import MAX_CHARACTERS
from seq2seq_hf.translation.language_check import detect_other_language
from seq2seq_hf.translation.results import Sentence, Translation
from seq2seq_hf.translation.routes import Route, convert_script, select_route
from seq2seq_hf.translation.texts import explain_unit_texts, translate_unit_texts

type GlossarySource = Glossary | Mapping[str, str | None] | str | Path | None
type ProgressCallback = Callable[[int, int], object]

_SAMPLED_UNITS, _SAMPLED_CHARACTERS = 20, 200  # for the language check; the characters are of each unit
_PACKAGE_DIRECTORY = str(Path(__file__).parents[1])


class Request:
    """The validated arguments of one call. The constructor raises for an invalid one, before any text is read."""

    def __init__(
        self,
        routes: Sequence[Route],
        to: str | None,
        format: str,
        glossary: GlossarySource,
        check_language: bool,
        options: Mapping[str, Any],
    ) -> None:
        validate_format(format)
        self._routes, self._route = routes, select_route(routes, to)
        self._to, self._format, self._checks_language = to, format, check_language
        self._glossary = _load_glossary(glossary, self._route)
        last_decoding = self._route.stages[-1].resolve_decoding(options)
        options = {**options, "seed": last_decoding.seed}  # one seed repeats every stage
        self._decodings = [stage.resolve_decoding(options) for stage in self._route.stages[:-1]]
        self._decodings.append(last_decoding)

    def translate(self, texts: Iterable[str], progress: ProgressCallback | None) -> Iterator[str]:
        stages = [partial(self._translate_stage, index) for index in range(len(self._route.stages))]
        read_count = 0
        for batch in batch_by_size(map(_validate_text, texts), len):
            start_count, read_count = read_count, read_count + sum(map(len, batch))
            documents, units = self._parse_texts(batch)
            for fraction in translate_units(units, stages, self._glossary):
                if progress:
                    progress(start_count + round(fraction * (read_count - start_count)), read_count)
            yield from (document.serialize() for document in documents)

    def explain(self, text: str) -> Translation:
        (document,), units = self._parse_texts([_validate_text(text)])
        *first_stages, last_stage = range(len(self._route.stages))
        engine, decoding = self._route.stages[last_stage].engine, self._decodings[last_stage]
        sentences: list[Sentence] = []

        def explain_stage(batch: list[Unit]) -> list[AlignedText]:
            results = explain_unit_texts(engine, decoding, batch)
            sentences.extend(sentence for _, group in results for sentence in group)
            return [self._convert_script(translation) for translation, _ in results]

        stages: list[TextTranslator] = [partial(self._translate_stage, index) for index in first_stages]
        list(translate_units(units, [*stages, explain_stage], self._glossary))
        return Translation(document.serialize(), sentences, decoding.seed if decoding.do_sample else None)

    def suggest_target(self, text: str) -> str | None:
        warning = self._check_language(self._parse_texts([_validate_text(text)])[1])
        return warning.to if warning else None

    def _parse_texts(self, texts: list[str]) -> tuple[list[Document], list[Unit]]:
        documents = [parse_document(text, self._format, self._to or self._route.target) for text in texts]
        units = [unit for document in documents for unit in iterate_units(document.parts)]
        if self._checks_language and (warning := self._check_language(units)):
            self._checks_language = False
            warnings.warn(warning, stacklevel=2, skip_file_prefixes=(_PACKAGE_DIRECTORY,))
        return documents, units

    def _translate_stage(self, index: int, units: list[Unit]) -> list[AlignedText]:
        translations = translate_unit_texts(self._route.stages[index].engine, self._decodings[index], units)
        is_last = index == len(self._route.stages) - 1
        return list(map(self._convert_script, translations)) if is_last and self._to else translations

    def _convert_script(self, translation: AlignedText) -> AlignedText:
        return AlignedText(convert_script(translation.text, self._to), translation.sentences)

    def _check_language(self, units: list[Unit]) -> LanguageWarning | None:
        sample = " ".join(unit.text[:_SAMPLED_CHARACTERS] for unit in units[:: len(units) // _SAMPLED_UNITS + 1])
        source, stages = self._route.source, self._route.stages
        candidates = [stage.engine.direction.target for stage in stages]
        frequencies = [stage.token_frequencies for stage in stages]
        if not (language := detect_other_language(sample, source, candidates, frequencies)):
            return None
        to = next((route.target for route in self._routes if route.source == language), None)
        description = f"The text seems to be {language_name(language)}, but it is read as {language_name(source)}."
        return LanguageWarning(description, language, to)


def _load_glossary(glossary: GlossarySource, route: Route) -> Glossary | None:
    if glossary is None or isinstance(glossary, Glossary):
        return glossary
    if isinstance(glossary, str | Path):
        return Glossary.from_file(glossary, route.source, route.target)
    if not isinstance(glossary, Mapping):
        raise UserError(f"glossary must be a Glossary, a mapping or a path, not {type(glossary).__name__}.")
    return Glossary(glossary)


def _validate_text(text: object) -> str:
    if not isinstance(text, str):
        raise UserError(f"Only strings can be translated, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"The text has over {MAX_CHARACTERS:,} characters. Pass its lines, or use translate_file.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise UserError(f"The text is not valid Unicode at character {error.start + 1}. Check its encoding.") from None
    return text
