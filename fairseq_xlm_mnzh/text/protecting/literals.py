"""Numbers, addresses and placeholders: the parts of a sentence that a translation must leave as they are."""

import re

from ..scripts import CYRILLIC_LETTERS

_IN_URL = "A-Za-z0-9._~:/?#@!$&*+,;=%-"
# Cyrillic belongs to an address only where it starts a part of it. After a hyphen it is a case ending.
_URL = (
    rf"(?:(?:https?|ftp|file)://|www\.)(?:[{_IN_URL}]|\([{_IN_URL}]*\)|(?<=[/=_#])[{CYRILLIC_LETTERS}]+)*"
    rf"(?<=[A-Za-z0-9/=_~)#{CYRILLIC_LETTERS}])"
)
_EMAIL = r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"
# As in report.pdf, ikon.mn and *.png.
_FILE = r"(?:\*|(?<![A-Za-z0-9])[A-Za-z][A-Za-z0-9_-]{1,60})(?:\.[a-z][a-z0-9]{1,4})+(?![A-Za-z0-9])"
_PLACEHOLDERS = [
    r"%[A-Z][A-Z0-9_]{2,}%?",  # LibreOffice
    r"%(?:[0-9]+\$|\([A-Za-z0-9_]+\))?[-+#0',]?[0-9*]*(?:\.[0-9*]+)?(?:ll|[hlz])?[A-Za-z@]",  # printf
    r"[%$^][0-9]+",  # Qt, MediaWiki, Android
    r"\$?\{\{?[A-Za-z0-9_.:!,-]*\}\}?|\$\([A-Za-z0-9_]+\)|\$[A-Za-z_][A-Za-z0-9_]*\$?",
    r"</?[A-Za-z][ !-;=?-~]{0,500}>|&#?[A-Za-z0-9]{1,10};",  # markup
]
# With the Latin letters that it touches, as in 3.5, 12:30, 1,000, 50%, IPv6 and 4G.
_NUMBER = r"[A-Za-z]{0,30}[0-9][A-Za-z0-9]*(?:[.,:/\u202f-][0-9][A-Za-z0-9]*)*(?:%(?![A-Za-z0-9(]))?"

LITERAL = re.compile("|".join([_URL, _EMAIL, *_PLACEHOLDERS, _FILE, _NUMBER]))
