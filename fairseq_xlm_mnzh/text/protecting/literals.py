"""Holds the patterns of literals: the numbers, addresses, code and signs that a translation must leave as they are.

They apply to raw text. Repeats are possessive or bounded wherever an open one would make a search take quadratic time.
"""

import regex

from ..scripts import CYRILLIC_LETTERS, HAN_LETTERS, TRADITIONAL_LETTERS
from ..terms.inflection import ENDING

_CYRILLIC, _HAN = CYRILLIC_LETTERS, HAN_LETTERS
_SPACED_SCRIPTS = f"{CYRILLIC_LETTERS}{TRADITIONAL_LETTERS}"
NATIVE_LETTERS = f"{_SPACED_SCRIPTS}{_HAN}"  # those of Mongolian and Chinese
_NATIVE_RUN = f"[{NATIVE_LETTERS}][{NATIVE_LETTERS}\u180b-\u180f]*+"
_NOT_A_CASE_ENDING = f"(?!(?<=-)(?i:{ENDING})(?![{_CYRILLIC}/_0-9]|\\.[a-z]))"

# Mongolian or Chinese belongs to an address where it starts one of its parts, or goes on with a part in its script.
_NATIVE_PART = (
    rf"(?:(?<=[/\\=_#+(]|[{NATIVE_LETTERS}][-·]|[{_HAN}]\.|[{_CYRILLIC}]\.(?=[а-яөү]))"
    rf"|(?<=[?&])(?={_NATIVE_RUN}=)|(?<=[0-9])(?=[年月日号{_CYRILLIC}])|(?<=[A-Za-z0-9]-)(?=[{_CYRILLIC}]))"
    rf"{_NOT_A_CASE_ENDING}{_NATIVE_RUN}"
)
_ENDS_WELL = rf"(?<=[A-Za-z0-9/\\=_~)#{NATIVE_LETTERS}\u180b-\u180f])"  # other marks at its end are the sentence's
_IN_URL = rf"[A-Za-z0-9._~:/?#@!$&*+,;=%-]|(?<=[{_HAN}])·|{_NATIVE_PART}"
_HOST = r"(?<![A-Za-z0-9.-])(?:(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}|localhost|[0-9]{1,3}(?:\.[0-9]{1,3}){3})"
URL = (
    rf"(?:(?<![A-Za-z])(?:[A-Za-z][A-Za-z0-9+]{{1,15}}://|(?i:www\.|mailto:))|{_HOST}(?::[0-9]{{1,5}})?(?=/|\?\w+=))"
    rf"(?:{_IN_URL}|\((?:{_IN_URL}){{0,200}}+\)){{1,4000}}{_ENDS_WELL}"  # brackets belong to it only in pairs
)
_EMAIL = (
    rf"(?:(?<![{_CYRILLIC}A-Za-z0-9])[{_CYRILLIC}A-Za-z0-9][{_CYRILLIC}A-Za-z0-9._+-]{{0,63}}+|(?<![{_HAN}])[{_HAN}]{{1,4}})@"
    rf"(?:(?:[A-Za-z0-9-]{{1,63}}+|{_NATIVE_RUN})\.){{1,8}}(?:[A-Za-z]{{2,24}}|[а-яөү]{{2,12}}|中国|公司|网络)"
)

_IN_PATH = rf"[A-Za-z0-9._~$%+@*-]|[/\\]|{_NATIVE_PART}|(?<=[A-Za-z]) (?=[A-Za-z0-9 ()]{{1,30}}\\)|\(x86\)"
_PATH_START = (
    r"(?<![A-Za-z0-9])[A-Za-z]:[\\/]|\\\\(?=\w)|%[A-Za-z_]{2,30}%\\"  # C:\, \\server, %TEMP%\
    rf"|(?<![A-Za-z0-9{_SPACED_SCRIPTS}./<])(?:(?:~|\.\.?)/|/(?=[A-Za-z.]))"  # ~/, ../, /usr
    rf"|(?<!\S)/(?={_NATIVE_RUN}/)"
    rf"|(?<![A-Za-z0-9])[A-Za-z][A-Za-z0-9_-]{{0,60}}+[/\\](?=[\w/\\-]{{1,200}}+\.[a-z])"  # docs/тайлан.pdf
)
_PATH = rf"(?:{_PATH_START})(?:{_IN_PATH}){{0,1000}}{_ENDS_WELL}"

# After Mongolian or Chinese, capitals may open a new sentence, so only these are taken for an extension.
_UPPER_CASE_EXTENSIONS = "PDF|DOCX?|XLSX?|PPTX?|TXT|CSV|MD|JPE?G|PNG|GIF|ZIP|RAR|EXE|MP[34]|HTML?|XML|JSON"
EXTENSIONS = rf"(?:\.(?:[a-z][a-z0-9]{{0,7}}|7z|{_UPPER_CASE_EXTENSIONS})(?![A-Za-z0-9])){{1,5}}"
# A file or a domain, as in report.pdf, тайлан_2.pdf, ikon.mn and *.png. A Chinese name needs more than a pattern.
_FILE = (
    rf"(?:\*|(?<![A-Za-z0-9{_SPACED_SCRIPTS}_-])[A-Za-z0-9{_SPACED_SCRIPTS}_][A-Za-z0-9{_SPACED_SCRIPTS}\u180b-\u180f_-]{{1,80}}+)"
    rf"{EXTENSIONS}"
)

# Whatever these hold is not prose.
CODE = (
    r"``[^`].{0,2000}?``|`[^`]{1,2000}+`"
    r"|(?i:<(?P<element>code|kbd|samp|tt|var)\b[^<>]{0,500}+>(?:(?!<(?P=element)\b).){0,2000}?</(?P=element)>)"
    r"|\{\{[^{}]{0,200}+\}\}\}?|\{%(?:(?!\{%).){0,200}?%\}|<%(?:(?!<%).){0,200}?%>"
)
ATTRIBUTES = r"""\s(?:[^<>"'/]++|/(?!>)|"[^"]*+"|'[^']*+'){0,100}+"""
_TAG_NAME = "[A-Za-z][A-Za-z0-9:_.-]{0,40}+|[0-9]{1,3}"
TAG = rf"<(?P<closes>/)?(?P<name>{_TAG_NAME})(?P<attributes>{ATTRIBUTES})?(?P<empty>/)?>"
TIME = r"[0-9]{1,3}(?::[0-9]{2}){1,3}(?:[.,][0-9]{1,3})?"
TIME_RANGE = rf"{TIME} ?(?:--?>|→) ?{TIME}"
_PLACEHOLDERS = [
    r"%[A-Z][A-Z0-9_]{2,}+%?",  # LibreOffice: %PRODUCTNAME
    r"%(?:[0-9]{1,3}\$|\(\w{1,60}\))?[-+#0',]?[0-9*]{0,4}(?:\.[0-9*]{1,4})?(?:ll|[hlz])?[A-Za-z@]",  # %1$s, %(n).2f
    r"[%^][0-9]++",  # Qt and Android: %1, ^1
    r"[$%#]?\{(?:[\w.:!,<>=+#%\[\]'\"-]{0,100}+| [\w.]{1,60}+ )\}",  # templates: {0}, {нэр}, ${name}
    r"\{ *+\w{1,60}+ *+, *+(?:number|date|time|spellout|ordinal|duration|-?[0-9]{1,3})\b[^{}]{0,100}+\}",  # ICU, .NET
    r"\$\(\w{1,60}\)",  # $(ARG1)
    r"\$[A-Za-z_][A-Za-z0-9_]*+\$?",  # $name, $name$
    TAG,
    r"<\w{1,30}>|\[\[\w{1,60}\]\]",  # <файл>, [[name]]
    r"&#?[A-Za-z0-9]{1,10};",  # an entity
    r"\\[nrt]",
    r"(?<!\S):[a-z_]{2,}+:?",  # :name
    rf"(?:(?<![A-Za-z0-9{_SPACED_SCRIPTS}-])--|(?<!\S)-)[A-Za-z][A-Za-z0-9-]*+",  # --force, -rf
    rf"#[{_HAN}A-Za-z0-9]{{1,30}}+#|(?<![A-Za-z0-9{_CYRILLIC}])[#@][A-Za-z{_CYRILLIC}_][A-Za-z0-9{_CYRILLIC}_]*+",
    r"(?<![A-Za-z0-9_.])[A-Za-z_][A-Za-z0-9_.]{0,80}+\((?:[A-Za-z0-9_.,=*\"' -]{0,100}+)\)",  # open(path, 'w')
]

# A dash is no sign after a word, as in ковид-19, or between two amounts, as in 3月-5月.
SIGN = (
    rf"(?:(?<![A-Za-z0-9{_SPACED_SCRIPTS}%)°℃℉\p{{Sc}}]|[0-9][{_HAN}]{{1,2}}(?<![是为到至了约和与或有]))[-–－+＋]|[−±])"
)
_PHONE = (
    r"(?:\+[0-9]{1,4}(?: ?\([0-9]{1,5}\))? ?|[(（]\+?[0-9]{2,5}[)）] ?)"
    r"[0-9]{1,8}(?:[ -][0-9]{2,8}){0,6}(?![0-9.]?[0-9])"
)
# A number, with the Latin letters that it touches, as in 3.5, 12:30, 1 250 000, 50%, IPv6 and 4G.
_NUMBER = (
    rf"(?:{SIGN}\p{{Sc}}?(?:\.(?=[0-9]))?|[A-Za-z]{{0,30}}+)[0-9][A-Za-z0-9]*+"
    r"(?:[-.,:/'’*^~～–—－．：\u202f\u00a0\u2009][0-9][A-Za-z0-9]*+"  # further groups of digits
    r"|(?<=[0-9]) (?:[0-9]{3,}+|[0-9]{2}(?= [0-9]{2}(?![0-9]))|(?<=[0-9] [0-9]{2} )[0-9]{2})(?![0-9]))*+"
    r"(?:[%％](?!\())?"
)

# A code with Cyrillic letters, such as an ID, a room, a class, a model or a plate. Units, endings and words are none.
_CAPITAL, _IN_CODE = "[А-ЯӨҮЁ]", "[0-9A-ZА-ЯӨҮЁ]"
_CAPITALS_AFTER_NUMBERS = (
    "[КМГТ]Б|[КМГ]?(?:ГЦ|ВТ)|К[ГМВ]|[СМД]М|М[ЛГ]|ТН|ГА|Ц|Р|ТӨГ|МИН|СЕК|ЦАГ|САР|ЖИЛ|ХҮН|САЯ|ОН[ДЫ]?"
    "|АНУ|ОХУ|НҮБ|УИХ|ХХК|ТББ|АТГ|МАН|ИТХ|ДНБ|ЕБС"
)
_NO_WORD = f"(?!(?:{_CAPITALS_AFTER_NUMBERS})(?![{_CYRILLIC}]))"
_NO_ENDING = f"(?!(?i:{ENDING})(?![{_CYRILLIC}0-9]))"
_ENDS_WORD = f"(?![{_CYRILLIC}])"
_OPENINGS_OF_CODE = [
    rf"[A-Z]{{0,2}}+{_CAPITAL}(?:[A-ZА-ЯӨҮЁ]{{0,2}}+[-/]?|[а-яөү][-/])[0-9]",  # УБ99112233, А-12, Ми-8
    rf"{_CAPITAL}{{4,6}}+-[0-9]{{3}}",  # КАМАЗ-5320, but not КОВИД-19
    rf"[а-яөү]{{2}}[0-9]{{6}}|{_CAPITAL}{{2}} [0-9]{{6}}",  # уб99112233, УБ 99112233
    rf"{_NO_WORD}{_CAPITAL}{{3}} [0-9]{{4}}(?![0-9]| ?(?i:он)|-)(?<!\p{{Lu}}{{2}} .{{8}})",  # УБА 1234
    rf"[0-9]{{2}}-?[0-9]{{2}} {_NO_WORD}{_CAPITAL}{{3}}{_ENDS_WORD}(?! {_CAPITAL}{{2}})",  # 1234 УБА, 12-34 УБА
    rf"[0-9]{{1,9}}+(?:[-/][0-9]{{1,9}}+){{0,3}}+"
    rf"(?:(?:-{_NO_ENDING}|/)?{_NO_WORD}{_CAPITAL}{{1,3}}+|[абв]){_ENDS_WORD}",  # 12-Б, 10а
]
_MORE_OF_CODE = rf"[-/.:]?[0-9]++|(?:(?:[-/]{_NO_ENDING})?{_NO_WORD}{_IN_CODE}{{1,4}}+|[абв]){_ENDS_WORD}"
_CODE_IN_CYRILLIC = rf"(?<![A-Za-z0-9{_CYRILLIC}])(?:{'|'.join(_OPENINGS_OF_CODE)})(?:{_MORE_OF_CODE}){{0,12}}+"
_CHINESE_PLATE = (
    "(?<![北南东西山内])[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼]"
    "[A-Z][·• ]?(?=[A-Z]{0,4}[0-9])[A-Z0-9]{5,6}+(?![A-Za-z0-9])"
)
# A raised digit after a unit may be in marks that `find_protected` has blanked, or be an object of a document.
AREA_UNIT = rf"(?<![{_CYRILLIC}])[ксдм]?м(?:[²³]|(?<=[0-9]\s?.?м)(?=\ufffc|<x[0-9]))"
# Of these marks, one before a Mongolian or Chinese letter shows a menu's shortcut key, and is a part of its word.
_SHORTCUT_MARKS = "_&~"
SYMBOL = (
    rf"°[CFС](?![A-Za-z{_CYRILLIC}])|<?-{{1,2}}>|<-{{1,2}}(?![0-9])|(?<!\S)[:;]-?[()](?!\w)"
    rf"|(?:[\p{{Sc}}\p{{So}}\p{{No}}\p{{Sk}}%％‰§@#*\\′″\ufdd0]|(?![{_SHORTCUT_MARKS}](?<![0-9A-Za-z{_HAN}].)"
    rf"[{NATIVE_LETTERS}])[\p{{Sm}}{_SHORTCUT_MARKS}])[\ufe0f\u200d\u20e3]*+"
)

LITERAL = regex.compile(
    "|".join(
        [
            CODE,
            URL,
            _EMAIL,
            _PATH,
            *_PLACEHOLDERS,
            _FILE,
            _CODE_IN_CYRILLIC,
            _CHINESE_PLATE,
            TIME_RANGE,
            f"(?P<number>{_PHONE}|{_NUMBER})",
            f"(?P<symbol>{AREA_UNIT}|{SYMBOL})",
        ]
    )
)
