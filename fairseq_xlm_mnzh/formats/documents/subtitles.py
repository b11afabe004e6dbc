"""SRT and WebVTT. Only the text of cues is replaced, so numbers, timings, settings and notes stay as they are."""

import html
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import UserError
from ...text.scripts import HAN, has_script
from ...text.sentences import shared_out
from ..limits import UNLIMITED, Allowance
from .document import Passage, Target
from .nodes import Item, Mark, Node, Role, as_source, nested
from .text_document import TextDocument, spliced

# Players take more than the formats allow: one hyphen in the arrow, a colon before the milliseconds, or none of those.
_TIME = r"[0-9]{1,4}(?::[0-9]{1,2}){1,2}(?:[.,:][0-9]{1,4})?"
_TIMING = re.compile(rf"\s*(?P<start>{_TIME})\s*(?:[-–—]{{1,3}} ?>|→)\s*(?P<end>{_TIME})")
_LINE = re.compile(r"([^\r\n]*)(\r{1,2}\n|\r|\n|\Z)")
_OTHER_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION)\b")  # of WebVTT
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

    @property
    def text(self) -> str:
        return " ".join(self.lines)


class Subtitles(TextDocument):
    """A sentence that runs over several cues is translated whole, and shared out among them by their lengths."""

    def __init__(self, text: str, name: str, allowance: Allowance = UNLIMITED) -> None:
        super().__init__(text, name, allowance)
        self._is_vtt = text.lstrip().startswith("WEBVTT")
        lines = list(_LINE.finditer(text))
        self._line_end = lines[0][2] or "\n"
        cues = list(_cues(lines, self._is_vtt))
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
        self.audit(self.regions())

    def _add_group(self, cues: list[_Cue]) -> Passage:
        text = cues[0].text if len(cues) == 1 else " ".join(_words(cue) for cue in cues)
        parts: list[Node | Mark] = []
        for index, part in enumerate(re.split(f"({_CODE})", text)):
            tag = _TAG_NAME.match(part)
            if index % 2 == 0:
                parts.append(html.unescape(part) if self._is_vtt else part)
            else:
                parts.append(Mark(part, tag[2].lower(), opens=not tag[1]) if tag else Item(part, Role.POINT))
        passage = self.add(self.place(cues[0].start), nested(parts))
        self.claim(cues[0].start, cues[-1].end, [passage])
        return passage

    def written(self, target: Target) -> bytes:
        replacements = []
        for cues, passage in self._groups:
            if not passage.change:
                continue
            text = as_source(passage.change, self._escaped).strip() or "…"  # a cue without text would end the block
            texts = [text]
            if len(cues) > 1:
                shares = [share or "…" for share in shared_out(text, [len(_words(cue)) for cue in cues])]
                texts = [cue.text.replace(_words(cue), share, 1) for cue, share in zip(cues, shares, strict=True)]
            replacements += [
                (cue.start, cue.end, self._wrapped(own, cue)) for cue, own in zip(cues, texts, strict=True)
            ]
        return spliced(self.text, replacements).encode()

    def _escaped(self, text: str) -> str:
        return html.escape(text, quote=False) if self._is_vtt else text.replace("-->", "→")

    def _wrapped(self, text: str, cue: _Cue) -> str:
        """Break a long translation into as many lines as its cue had."""
        words = re.sub(_CODE, "", text)
        width = len(words) * (2 if has_script(words, HAN) else 1)
        if width < _SHORTEST_WRAPPED:
            return text
        return self._line_end.join(filter(None, shared_out(text, [1] * len(cue.lines))))


def _cues(lines: list[re.Match[str]], is_vtt: bool) -> Iterator[_Cue]:
    """Yield the cues. All from one timing to the next is text, even after a blank line, but for the next one's name."""
    timings = [(number, timing) for number, line in enumerate(lines) if (timing := _TIMING.match(line[1]))]
    for (number, timing), end in zip(timings, [*(number for number, _ in timings[1:]), len(lines)], strict=False):
        own = lines[number + 1 : end]
        if is_vtt:
            blocks = (
                index for index in range(1, len(own)) if not own[index - 1][1] and _OTHER_BLOCK.match(own[index][1])
            )
            own = own[: next(blocks, len(own))]
        is_named = is_vtt and len(own) > 1 and not own[-2][1].strip() and own[-1][1].strip()
        own = [line for line in own if line[1].strip()]
        if end < len(lines) and own and (is_named or own[-1][1].strip("\ufeff \t").isdecimal()):
            own.pop()
        times = _seconds(timing["start"]), _seconds(timing["end"])
        speakers = [index for index, line in enumerate(own) if not index or _SPEAKER.match(line[1])]
        for first, last in itertools.pairwise([*speakers, len(own)]):
            yield _Cue(
                own[first].start(), own[last - 1].end(1), [line[1].strip(" ") for line in own[first:last]], times
            )


def _seconds(time: str) -> float:
    parts = re.split("[.,:]", time)
    fraction = parts.pop() if len(parts) > 3 or re.search("[.,]", time) else "0"
    return sum(int(part) * 60**power for power, part in enumerate(reversed(parts))) + float(f"0.{fraction}")


def _words(cue: _Cue) -> str:
    """Return a cue's words if all its tags are around the whole, and otherwise nothing."""
    enclosed = _ENCLOSED.fullmatch(cue.text)
    return enclosed["words"].strip() if enclosed else ""


def _runs_on(before: _Cue, cue: _Cue) -> bool:
    is_close = before.times != cue.times and cue.times[0] - before.times[1] <= _LONGEST_PAUSE_SECONDS
    is_new_speaker = _SPEAKER.match(cue.text) and cue.text.partition(">")[0] != before.text.partition(">")[0]
    are_plain = bool(_words(before) and _words(cue))
    return is_close and are_plain and not is_new_speaker and not _ENDS_SENTENCE.search(_words(before))
