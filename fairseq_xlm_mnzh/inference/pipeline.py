"""The translation pipeline, from lines of raw text to their translations.

Read `TranslationPipeline.translate` and then `translate_sentences`. `Translator` and mnzh translate run both. The
server calls the steps by itself, so that requests can share a batch. fairseq's commands and validation take each line
as one sentence, and call `translate_sentences` with a backend that runs fairseq's generator.

The steps are in these files:

    segmenting.py      splits a line into sentences
    preprocessing.py   takes out markup, protects numbers and terms with slots, and normalises
    backend.py         searches, by the rules of search/step_processors.py
    postprocessing.py  fills the slots, and puts the markup back
    confidence.py      assesses each translation
    results.py         joins the sentences again
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..conversion.for_models import convert_each, to_model_script
from .backend import Backend, DocumentContext, DocumentMemory, SearchSettings, TargetText
from .confidence import Assessment, ConfidenceEstimator
from .directions import Router
from .languages import DirectionChoice
from .postprocessing import postprocess
from .preprocessing import Segment, Sentence, preprocess, preprocess_target
from .results import PairScore, TranslatedSentence, Translation, join_sentences
from .segmenting import Line, split_line

BUFFER_LINES, _BUFFER_CHARACTERS = 1000, 200_000


@dataclass
class TranslationPipeline:
    """One run through a text, whose lines may come in several calls."""

    backend: Backend
    router: Router
    choice: DirectionChoice
    search: SearchSettings
    document: DocumentMemory | None = None  # None translates each sentence alone
    estimator: ConfidenceEstimator | None = None  # None estimates no confidence

    def translate(self, texts: Sequence[str]) -> list[Translation]:
        """Return the translation of each line. The sentences of all the lines are batched together."""
        lines = self.split_and_preprocess(texts)
        sentences = [sentence for line in lines for sentence in line.sentences]
        results = iter(translate_sentences(sentences, self.backend, self.search, self.document, self.estimator))
        return [join_sentences(line, [next(results) for _ in line.sentences], self.search.nbest) for line in lines]

    def split_and_preprocess(self, texts: Sequence[str]) -> list[Line]:
        """Give each line its direction, convert it into the model's script, and make preprocessed sentences of it."""
        router, choice = self.router, self.choice
        router.reload_changed_memories()

        # A line that is in the target language already needs at most another script.
        texts = [text.removesuffix("\n") for text in texts]
        in_target = [choice.passed_through is not None and router.detect(own) == choice.passed_through for own in texts]
        scripts = [choice.written_as if is_in_target else "" for is_in_target in in_target]
        texts = convert_each(texts, scripts, suffixes=choice.suffixes or router.suffixes or "nnbsp")

        directions = [None if done else router.route(text, choice) for text, done in zip(texts, in_target, strict=True)]
        spellings = next((own.spellings for own in directions if own and own.spellings), None)
        readable = to_model_script(texts, [own.source_language if own else None for own in directions], spellings)

        lines = []
        for text, read, direction, is_in_target in zip(texts, readable, directions, in_target, strict=True):
            if direction is None:
                lines.append(Line(text, [], is_foreign=not is_in_target))
            else:
                parts = split_line(Segment(read or text), direction, self.backend)
                lines.append(Line(text, parts, is_converted=read != text))
        return lines

    def score(self, texts: Sequence[str], translations: Sequence[str]) -> list[PairScore]:
        """Return the model's score of each pair, whose source is read as one sentence."""
        router, choice = self.router, self.choice
        directions = [router.route(text, choice) or router.first_direction(choice) for text in texts]
        texts = to_model_script(texts, [direction.source_language for direction in directions])
        translations = to_model_script(translations, [direction.target_language for direction in directions])
        sentences = [preprocess(Segment(text), own) for text, own in zip(texts, directions, strict=True)]

        # A translation that the rules alone would give is certain. Only the model can judge any other.
        needs_scoring = [
            sentence.is_remembered or translation.strip() != sentence.answer
            for sentence, translation in zip(sentences, translations, strict=True)
        ]
        pairs = [
            (sentence.source, preprocess_target(translation, sentence))
            for sentence, translation in itertools.compress(zip(sentences, translations, strict=True), needs_scoring)
        ]
        scored = iter(self.backend.score(pairs, _document_context(sentences, needs_scoring, self.document)))

        scores = []
        for sentence, is_scored in zip(sentences, needs_scoring, strict=True):
            languages = sentence.direction.source, sentence.direction.target
            if not is_scored:
                scores.append(PairScore(0.0, [], [], *languages))
                continue
            subwords, log_probs, is_truncated = next(scored)
            fault = sentence.direction.script_fault(sentence.normalized)
            warning = fault and f"This text is {fault}"
            if is_truncated:
                most = self.backend.most_tokens - 1
                warning = f"Only the first {most} subwords of each side are scored. Split it into sentences."
            scores.append(PairScore(float(log_probs.mean()), subwords, log_probs.tolist(), *languages, warning))
        return scores


def translate_sentences(
    sentences: Sequence[Sentence],
    backend: Backend,
    search: SearchSettings,
    document: DocumentMemory | None = None,
    estimator: ConfidenceEstimator | None = None,
) -> list[TranslatedSentence]:
    """Translate sentences that `preprocess` has made. Given a `document`, they continue it."""
    # Search, unless the translation memory or the rules have answered the sentence.
    needs_model = [sentence.needs_model for sentence in sentences]
    sources = [sentence.source for sentence in sentences if sentence.needs_model]
    found = iter(backend.translate(sources, search, _document_context(sentences, needs_model, document)))
    targets: list[list[TargetText]] = [next(found) if sentence.needs_model else [] for sentence in sentences]

    # Fill the slots of every candidate, and give it back the source's markup, capitals and punctuation.
    texts = postprocess(sentences, targets, backend)

    # Say how far the best candidate can be trusted.
    if estimator is None:
        assessments = [Assessment(None, sentence.script_warning) for sentence in sentences]
    else:
        assessments = estimator.assess(sentences, [candidates[0] if candidates else None for candidates in targets])
    return list(map(TranslatedSentence, texts, targets, assessments))


def _document_context(
    sentences: Sequence[Sentence], needs_model: Sequence[bool], document: DocumentMemory | None
) -> DocumentContext | None:
    """Tell which of the sentences for the model start a document.

    A document ends at a blank segment, before a segment that opens one, and where the direction changes.
    """
    if document is None:
        return None
    starts = []
    for sentence, is_for_model in zip(sentences, needs_model, strict=True):
        if sentence.segment.opens_document or not sentence.segment.text.strip():
            document.direction = None
        if is_for_model:
            starts.append(sentence.direction is not document.direction)
            document.direction = sentence.direction
    return DocumentContext(document, starts)


def buffers(lines: Iterable[str], most: int = BUFFER_LINES) -> Iterator[list[str]]:
    """Group lines into lists of at most `most`, or fewer if they are long, so that any input takes little memory."""
    waiting, characters = [], 0
    for line in lines:
        waiting.append(line)
        characters += len(line)
        if len(waiting) == most or characters >= _BUFFER_CHARACTERS:
            yield waiting
            waiting, characters = [], 0
    if waiting:
        yield waiting
