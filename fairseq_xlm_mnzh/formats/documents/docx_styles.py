"""Reads how a Word document's runs look, and sets their fonts, language and direction for a translation."""

import functools
import re
from collections.abc import Container
from typing import Any, NamedTuple

from ...text.scripts import HAN, has_script
from ..markup import local_name
from .document import Target
from .nodes import MOST_NESTING, SetOff
from .office import locale_of, shifted

_CODE_STYLE = re.compile("code|verbatim|preformatted|source ?text|html ?typewriter", re.IGNORECASE)
_OFF = ("0", "false", "off")
_CHINESE_FONT = re.compile("SimSun|SimHei|FangSong|KaiTi|DengXian|MingLiU|^ST[A-Z]|^FZ")
_MONGOLIAN_FONT = re.compile("Mongol|Menk|Oyun", re.IGNORECASE)
_CHINESE_NUMBERS = re.compile("chinese|taiwanese|japanese|ideograph")
_CHINESE_MARKS = str.maketrans("、．（）", "..()")
# The schema fixes the order of properties. These come after the ones that we add.
_AFTER_LANGUAGE = ("eastAsianLayout", "specVanish", "oMath", "rPrChange")
_AFTER_DIRECTION = ("bidi", "rtlGutter", "docGrid", "printerSettings", "sectPrChange")


class Look(NamedTuple):
    """How a run shows, by its own properties and by its styles."""

    key: str  # equal for runs of a paragraph that show alike
    set_off: SetOff | None
    is_hidden: bool


class Styles:
    """The styles of a document, from the root of their part, or None."""

    def __init__(self, root: Any) -> None:
        self._styles = {} if root is None else {value(style, "styleId"): style for style in root.iter("{*}style")}
        self._inherited = functools.cache(self._settings_of_style)

    def is_code(self, reference: Any) -> bool:
        """Return whether the style that a pStyle or an rStyle names is one of code."""
        style = self._styles.get(value(reference))
        return bool(_CODE_STYLE.search(value(reference) + ("" if style is None else value(style.find("{*}name")))))

    def look(self, properties: Any, paragraph_style: str) -> Look:
        """Return the look of a run with some properties, which may be None."""
        own = _settings(properties)
        settings = self._inherited(paragraph_style) | self._inherited(own.get("rStyle", "")) | own
        is_on = {name for name, given in settings.items() if given not in _OFF}
        set_off = SetOff.STRUCK if is_on & {"strike", "dstrike"} else None
        set_off = shifted(settings.get("vertAlign")) or shifted(settings.get("position")) or set_off
        return Look(_key(properties), set_off, "vanish" in is_on)

    def _settings_of_style(self, name: str) -> dict[str, str]:
        settings: dict[str, str] = {}
        for _ in range(MOST_NESTING):  # styles may be based on each other in a circle
            if (style := self._styles.get(name)) is None:
                break
            settings, name = _settings(style.find("{*}rPr")) | settings, value(style.find("{*}basedOn"))
        return settings


def _settings(properties: Any) -> dict[str, str]:
    return {} if properties is None else {local_name(own): value(own) for own in properties.iterfind("{*}*")}


def _key(properties: Any) -> str:
    """Word cuts runs wherever the language or the font's hint changes, though nothing shows there."""
    own = []
    for one in [] if properties is None else properties:
        values = sorted((key, given) for key, given in one.items() if not key.endswith("}hint"))
        if local_name(one) not in ("lang", "noProof") and (values or local_name(one) != "rFonts"):
            own.append(f"{one.tag}{values}")
    return "".join(own)


def describe(run: Any, target: Target, is_in_script: bool) -> None:
    """Give a run its new language and fonts, so that Word spells and draws it rightly.

    In a translation into traditional script, only the runs that are `is_in_script` are marked as that.
    """
    properties = child(run, "rPr", before=("t",))
    _drop_source_fonts(properties, target)
    language = child(properties, "lang", _AFTER_LANGUAGE)
    if target.is_chinese:
        set_values(language, eastAsia=locale_of(target))
    elif not target.is_traditional:
        set_values(language, val=locale_of(target))
    elif is_in_script:
        set_values(language, val=locale_of(target), bidi=locale_of(target))
        fonts = child(properties, "rFonts", [local_name(own) for own in properties if local_name(own) != "rStyle"])
        fonts.attrib.clear()
        set_values(fonts, **dict.fromkeys(("ascii", "hAnsi", "cs"), target.font))
        _repeat_for_complex_script(properties)


def _drop_source_fonts(properties: Any, target: Target) -> None:
    """Take away what would draw a run in the font or the manner of the language that it was in."""
    for own in list(properties):
        name = local_name(own)
        for key, given in own.items() if name in ("rFonts", "lang") else ():
            is_mongolian = "-Mong" in given if name == "lang" else _MONGOLIAN_FONT.search(given)
            # A Chinese font draws Cyrillic at double width, and lacks ө and ү.
            is_chinese = (
                given == "eastAsia" or "EastAsia" in given or _CHINESE_FONT.search(given) or has_script(given, HAN)
            )
            if is_mongolian or (is_chinese and not target.is_chinese and "}eastAsia" not in key):
                del own.attrib[key]
        if name in ("cs", "rtl") or (name == "rFonts" and not own.attrib):
            properties.remove(own)


def _repeat_for_complex_script(properties: Any) -> None:
    """Traditional script is a complex one, which takes its weight, slant and size from properties of its own."""
    for name in ("b", "i", "sz"):
        own, earlier = properties.find(f"{{*}}{name}"), properties.find(f"{{*}}{name}Cs")
        if own is not None:
            if earlier is not None:
                properties.remove(earlier)
            own.addnext(own.makeelement(f"{own.tag}Cs", own.attrib))


def set_direction(root: Any, target: Target) -> None:
    """Set the text of a part in the direction that its new language has."""
    for direction in list(root.iter("{*}textDirection")):
        is_of_section = local_name(direction.getparent()) == "sectPr"
        # A cell's text may be turned in any language, but only Mongolian has columns from left to right.
        is_mongolian = value(direction) in ("tbLrV", "lrV")
        if target.is_traditional and is_of_section and value(direction) not in ("lrTb", "tb"):
            set_values(direction, val="tbLrV")
        elif not target.is_traditional and (is_mongolian or (is_of_section and not target.is_chinese)):
            direction.getparent().remove(direction)
    for box in root.iter("{*}bodyPr"):
        if box.get("vert") == "mongolianVert" and not target.is_traditional:
            box.set("vert", "horz")
    for section in root.iter("{*}sectPr") if target.is_vertical else ():
        set_values(child(section, "textDirection", _AFTER_DIRECTION), val="tbLrV")


def renumber(root: Any) -> None:
    """Have the lists of a numbering part count in digits where they count in Chinese numerals."""
    for level in root.iter("{*}lvl"):
        kind, pattern = level.find("{*}numFmt"), level.find("{*}lvlText")
        if _CHINESE_NUMBERS.match(value(kind)):
            set_values(kind, val="decimal")
        if pattern is not None:
            set_values(pattern, val=value(pattern).translate(_CHINESE_MARKS))


def _namespace_of(element: Any) -> str:
    return element.tag[: element.tag.find("}") + 1]


def value(element: Any, name: str = "val") -> str:
    """Return an attribute of an element, or "" if either is missing."""
    return "" if element is None else element.get(_namespace_of(element) + name, "")


def set_values(element: Any, **values: str) -> None:
    """Set attributes of an element, in its own namespace."""
    for name, given in values.items():
        element.set(_namespace_of(element) + name, given)


def child(parent: Any, name: str, before: Container[str]) -> Any:
    """Return a child of this name. A missing one is put `before` the first child that has any of some names."""
    found = parent.find(f"{{*}}{name}")
    if found is None:
        found = parent.makeelement(_namespace_of(parent) + name)
        parent.insert(
            next((index for index, own in enumerate(parent) if local_name(own) in before), len(parent)), found
        )
    return found
