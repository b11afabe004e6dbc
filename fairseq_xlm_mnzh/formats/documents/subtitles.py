"""SRT and WebVTT. Only the text of cues is replaced, so numbers, timings, settings and notes stay as they are."""

import html
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import UserError
from ...text.scripts import HAN, has_script
from ...text.sentences import shared_out
from .document import Document, Item, Mark, Node, Passage, Role, Target, as_source, nested, spliced

_TIME = r"(?:\d+:)?\d+:\d+[.,]\d+"
_CUE = re.compile(
    rf"^[ \t]*(?P<start>{_TIME})[ \t]*-->[ \t]*(?P<end>{_TIME})[^\r\n]*\r?\n"
    rf"(?P<text>(?:(?!(?:\d+[ \t]*\r?\n)?[^\r\n]*-->)[ \t]*\S[^\r\n]*(?:\r?\n|\Z))*)",
    re.MULTILINE,
)
_CODE = r"</?[A-Za-z0-9][^<>]{0,200}>|\{\\[^{}]{0,200}\}"  # a tag, a time within a cue, or a position such as {\an8}
_TAG_NAME = re.compile(r"<(/?)([A-Za-z]+)")
_ENCLOSED = re.compile(r"(?P<front>(?:<[^/<>][^<>]*>|\{\\[^{}]*\})*)(?P<words>[^<>{}]*)(?P<back>(?:</[^<>]*>)*)")
_ENDS_SENTENCE = re.compile(r"(?:(?<!\.)\.|[!?。！？᠃♪\])）])[\"”»’」]*$")
_SPEAKER = re.compile(r"\s*(?:<[^<>]*>)*[-–—]|\s*<v[ .]")
_LONGEST_PAUSE_SECONDS, _MOST_CUES = 1.5, 4  # within one sentence
_SHORTEST_WRAPPED = 32  # columns


class _Cue(NamedTuple):
    """The text of a cue, or of one speaker in it."""

    start: int
    end: int
    lines: list[str]
    times: tuple[float, float]
    line_number: int

    @property
    def text(self) -> str:
        return " ".join(self.lines)


class Subtitles(Document):
    """A sentence that runs over several cues is translated whole, and shared out among them by their lengths."""

    def __init__(self, text: str, name: str) -> None:
        super().__init__()
        self._text, self._is_vtt = text, text.startswith("WEBVTT")
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        cues = _cues(text)
        if not cues and text.strip() and not self._is_vtt:
            raise UserError(
                f"{name}, line 1: there is no cue, with a line such as 00:00:01,000 --> 00:00:02,000. "
                "For plain lines, give --format text."
            )
        # Where cues seldom end in a stop, nothing shows where sentences end, and each cue stands alone.
        has_stops = 5 * sum(bool(_ENDS_SENTENCE.search(re.sub(_CODE, "", cue.text))) for cue in cues) >= len(cues)
        groups: list[list[_Cue]] = []
        for cue in cues:
            if has_stops and groups and len(groups[-1]) < _MOST_CUES and _runs_on(groups[-1][-1], cue):
                groups[-1].append(cue)
            else:
                groups.append([cue])
        self._groups = [(group, self._add_group(group)) for group in groups]

    def _add_group(self, cues: list[_Cue]) -> Passage:
        text = cues[0].text if len(cues) == 1 else " ".join(_words(cue) for cue in cues)
        parts: list[Node | Mark] = []
        for index, part in enumerate(re.split(f"({_CODE})", text)):
            tag = _TAG_NAME.match(part)
            if index % 2 == 0:
                parts.append(html.unescape(part) if self._is_vtt else part)
            else:
                parts.append(Mark(part, tag[2].lower(), opens=not tag[1]) if tag else Item(part, Role.POINT))
        return self.add(f"line {cues[0].line_number}", nested(parts))

    def written(self, target: Target) -> bytes:
        replacements = []
        for cues, passage in self._groups:
            if not passage.change:
                continue
            text = as_source(passage.change, self._escaped).strip() or "…"  # a cue without text would end the block
            texts = [text]
            if len(cues) > 1:
                shares = shared_out(text, [len(_words(cue)) for cue in cues])
                texts = [cue.text.replace(_words(cue), share, 1) for cue, share in zip(cues, shares, strict=True)]
            replacements += [
                (cue.start, cue.end, self._wrapped(own, cue)) for cue, own in zip(cues, texts, strict=True)
            ]
        return spliced(self._text, replacements).encode()

    def _escaped(self, text: str) -> str:
        return html.escape(text, quote=False) if self._is_vtt else text.replace("-->", "→")

    def _wrapped(self, text: str, cue: _Cue) -> str:
        """Break a long translation into as many lines as its cue had."""
        words = re.sub(_CODE, "", text)
        width = len(words) * (2 if has_script(words, HAN) else 1)
        if width < _SHORTEST_WRAPPED:
            return text
        return self._line_end.join(line for line, _ in itertools.groupby(shared_out(text, [1] * len(cue.lines))))


def _cues(text: str) -> list[_Cue]:
    cues, line_number, counted = [], 1, 0
    for match in _CUE.finditer(text):
        start, times = match.start("text"), (_seconds(match["start"]), _seconds(match["end"]))
        line_number, counted = line_number + text.count("\n", counted, start), start
        lines = list(re.finditer(r"[^\r\n]+", match["text"]))
        speakers = [place for place, line in enumerate(lines) if not place or _SPEAKER.match(line[0])]
        for first, last in itertools.pairwise([*speakers, len(lines)]):
            own = lines[first:last]
            texts = [line[0].strip(" ") for line in own]
            cues.append(_Cue(start + own[0].start(), start + own[-1].end(), texts, times, line_number + first))
    return cues


def _seconds(time: str) -> float:
    parts: Sequence[str] = time.replace(",", ".").split(":")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(parts)))


def _words(cue: _Cue) -> str:
    """Return a cue's words if all its tags are around the whole, and otherwise nothing."""
    enclosed = _ENCLOSED.fullmatch(cue.text)
    return enclosed["words"].strip() if enclosed else ""


def _runs_on(before: _Cue, cue: _Cue) -> bool:
    is_close = before.times != cue.times and cue.times[0] - before.times[1] <= _LONGEST_PAUSE_SECONDS
    is_new_speaker = _SPEAKER.match(cue.text) and cue.text.partition(">")[0] != before.text.partition(">")[0]
    are_plain = bool(_words(before) and _words(cue))
    return is_close and are_plain and not is_new_speaker and not _ENDS_SENTENCE.search(_words(before))
