"""Finds literals: the numbers, addresses and placeholders that a translation must leave as they are.

Repeats in these patterns have upper bounds wherever an open one would make the search take quadratic time.
"""

import re

from ..scripts import CYRILLIC_LETTERS

_IN_URL = "A-Za-z0-9._~:/?#@!$&*+,;=%-"
_URL = (
    r"(?:(?:https?|ftp|file)://|www\.)"
    rf"(?:[{_IN_URL}]"
    rf"|\([{_IN_URL}]*\)"  # brackets belong to it only in pairs
    rf"|(?<=[/=_#])[{CYRILLIC_LETTERS}]+)*"  # Cyrillic must start a part; after a hyphen it is a case ending
    rf"(?<=[A-Za-z0-9/=_~)#{CYRILLIC_LETTERS}])"  # punctuation at its end belongs to the sentence
)
_EMAIL = r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"
# A file or a domain, as in report.pdf, ikon.mn and *.png.
_FILE = r"(?:\*|(?<![A-Za-z0-9])[A-Za-z][A-Za-z0-9_-]{1,60})(?:\.[a-z][a-z0-9]{1,4})+(?![A-Za-z0-9])"
_PLACEHOLDERS = [
    r"%[A-Z][A-Z0-9_]{2,}%?",  # LibreOffice: %PRODUCTNAME
    r"%(?:[0-9]+\$|\([A-Za-z0-9_]+\))?[-+#0',]?[0-9*]*(?:\.[0-9*]+)?(?:ll|[hlz])?[A-Za-z@]",  # printf: %1$s, %(n).2f
    r"[%$^][0-9]+",  # Qt, MediaWiki and Android: %1, $1, ^1
    r"\$?\{\{?[A-Za-z0-9_.:!,-]*\}\}?",  # templates: {0}, {{name}}, ${name}
    r"\$\([A-Za-z0-9_]+\)",  # $(ARG1)
    r"\$[A-Za-z_][A-Za-z0-9_]*\$?",  # $name, $name$
    r"</?[A-Za-z][ !-;=?-~]{0,500}>",  # a tag, with any printable ASCII but < and > inside
    r"&#?[A-Za-z0-9]{1,10};",  # an entity
]
# A number, with the Latin letters that it touches, as in 3.5, 12:30, 1,000, 50%, IPv6 and 4G.
_NUMBER = (
    r"[A-Za-z]{0,30}[0-9][A-Za-z0-9]*"
    r"(?:[.,:/\u202f-][0-9][A-Za-z0-9]*)*"  # further groups of digits
    r"(?:%(?![A-Za-z0-9(]))?"  # a per cent sign, unless it starts a placeholder
)

LITERAL = re.compile("|".join([_URL, _EMAIL, *_PLACEHOLDERS, _FILE, _NUMBER]))
