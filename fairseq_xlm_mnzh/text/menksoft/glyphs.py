"""The table of Menksoft's glyphs.

A glyph shows one letter in one position, with one shape. Shapes are named by the written units of Unicode Technical
Note 57, as mongol-norm gives them. Many shapes have variants, which differ only in how they join their neighbours.
"""

from typing import NamedTuple

from ..normalising.suffixes import spelled

NIRUGU = "\u180a"  # a piece of bare stem
ISOLATED, INITIAL, MEDIAL, FINAL = "isol", "init", "medi", "fina"
# The variants. `USUAL` also stands before a tooth.
USUAL, AFTER_BOW, BEFORE_STEM, BEFORE_ROUND, BEFORE_CONSONANT = "usual", "bow", "stem", "round", "consonant"
DETACHED = "detached"  # a final consonant before a detached vowel

# Each row has a letter and its positions, and then for each shape its units and its codes, less U+E000.
# The first shape is the one that needs no selector. A code after "or=" is read, but never written.
_LETTERS = """
a isol      AA 264 | A 265 | Aa 26A
a init      AA 266 | A 267
a medi      A 26C bow=26D or=26F | AA 26E
a fina      A 268 | Aa 269 bow=26B
e isol      A 270 | Aa 274
e init      A 271 | AA 272
e medi      A 276 bow=277 or=278
e fina      A 273 | Aa 269 bow=275
i isol      AI 279 | I 282 | Ix 282
i init      AI 27A | I 280
i medi      I 27E bow=27F | AI 27D | II 281
i fina      I 27B bow=27C
o isol      AO 283
o init      AO 284
o medi      O 289 bow=28A | AO 288
o fina      U 285 | O 286 bow=287
u fina      U 28D | O 28E bow=28F
u medi      O 291 bow=292 | AO 290
u isol      AO 28B | U 28D | Ux 28D
u init      AO 28C | O 292
ö isol      AUe 293 | AU 294
ö init      AOI 295
ö medi      O 29E bow=29F | OI 29C bow=29D | AOI 29B
ö fina      U 296 | Ue 297 bow=298 | O 299 bow=29A
ü fina      U 2A3 | Ue 2A4 bow=2A5 | O 2A6 bow=2A7
ü medi      O 2AB bow=2AC | OI 2A9 bow=2AA | AOI 2A8
ü isol      AUe 2A0 | AU 2A1 | U 2A3 | Ux 2A3
ü init      AOI 2A2 | O 2AC
ē isol      AW 2AD
ē init      AW 2AE
ē medi      W 2B0
ē fina      W 2AF
n isol      N 2B3 or=2B1
n init      N 2B1 stem=2B3 | A 2B2 stem=2B4
n isol      A 2B4
n medi      A 2B8 stem=2BA or=2C0 | N 2B7 stem=2B9 or=2BF
n fina      A 2B5 | N 2B6
ŋ isol,init,medi AG 2BC round=2BD stem=2BE
ŋ fina      AG 2BB
b isol,init B 2C1 round=2C2 stem=2C7
b medi      B 2C5 round=2C6 stem=2C7
b fina      B 2C3 | B2 2C4
p isol,init P 2C8 round=2C9 stem=2CD
p medi      P 2CB round=2CC stem=2CD
p fina      P 2CA
h isol,init H 2CE stem=2D2 | Hx 2CF stem=2D3 | G 2D0 round=2D4 | Gx 2D1 round=2D5
h medi      H 2D8 stem=2DC | Hx 2D9 | G 2DA round=2DD consonant=2DF | Gx 2DB round=2DE consonant=2E0
h fina      H 2D6 | Hx 2D7
g isol,init Hx 2E1 stem=2E4 | H 2E2 stem=2E5 | G 2E3 round=2E6 | Gx 2D1 round=2D5
g medi      H 2EE | Hx 2EA stem=2EC | G 2EB round=2ED consonant=2EF stem=2F0 | Gx 2DB round=2DE consonant=2E0
g fina      G 2E8 | H 2E7 detached=2D6 | Hx 2E9
m isol,init M 2F1 stem=2F2
m medi      M 2F4 stem=2F5 bow=2F6
m fina      M 2F3
l isol,init L 2F7 stem=2F8
l medi      L 2FA stem=2FB bow=2FC
l fina      L 2F9
s isol,init S 2FD stem=2FE
s medi      S 301 stem=302
s fina      S 2FF | Sz 300
š isol,init Sh 303 stem=304 | S 2FD stem=2FE
š medi      Sh 306 stem=307 | S 301 stem=302
š fina      Sh 305
t isol,init T 308 stem=309
t medi      D 30B | T 30C stem=30D
t fina      T 30A
d isol,init T 30E stem=30F | D 310
d medi      Dd 314 | D 313
d fina      Dd 311 | D 312
č isol,init Ch 315
č medi      Ch 317
č fina      Ch 316
j isol      I 318 or=319 or=31A
j init      I 319 stem=31A
j medi      J 31D
j fina      J 31B | I 31C
y isol,init Y 31E | I 321
y medi      Y 320 | I 321 | II 281
y fina      I 31F
r isol,init R 323 stem=322 or=324
r medi      R 327 stem=326 or=328
r fina      R 325
w isol,init W 329
w medi      W 32C | O 286
w fina      W 32A | U 32B
f isol,init F 32D round=32E stem=332
f medi      F 330 round=331 stem=332
f fina      F 32F
k isol,init K2 333 round=334
k medi      K2 336 round=337 stem=338
k fina      K2 335
ḳ isol,init K 339 round=33A
ḳ medi      K 33C round=33D stem=33E
ḳ fina      K 33B
c isol,init C 33F
c medi      C 341
c fina      C 340
z isol,init Z 342
z medi      Z 344
z fina      Z 343
ḥ isol,init AHr 345
ḥ medi      Hr 347
ḥ fina      Hr 346
ž isol,init Rh 348
ž medi      Rh 349
ž fina      Rh 34A
ł isol,init LHr 34B
ł fina,medi LHr 34C bow=34D
ẑ isol,init,medi,fina Zr 34E
ĉ isol,init,medi,fina Cr 34F
"""

_FIRST_MARK = 0xE234
_MARKS = [
    *"᠀᠁᠂᠃᠄᠅᠆᠇᠈᠉᠊",
    *(f"᠀{selector}" for selector in "\u180b\u180c\u180d\u180f"),
    *"·᠐᠑᠒᠓᠔᠕᠖᠗᠘᠙⁈⁉！？；（）〈〉︹︺《》﹃﹄︐×※︲︱  ",  # the last is a connector with no suffix after it
]
# What each code that is no letter stands for.
MARKS = {chr(code): mark for code, mark in enumerate(_MARKS, _FIRST_MARK)}


class Shape(NamedTuple):
    """One shape of a letter in a position, with the code of each of its variants."""

    letter: str
    position: str
    units: str
    codes: dict[str, str]
    other_codes: list[str]


def _shapes() -> list[Shape]:
    shapes = []
    for row in _LETTERS.strip().split("\n"):
        letter, positions, entries = row.split(maxsplit=2)
        for entry in entries.split("|"):
            units, *typed = entry.split()
            named = [
                (name or USUAL, chr(0xE000 + int(code, 16))) for name, _, code in (t.rpartition("=") for t in typed)
            ]
            codes = {name: code for name, code in named if name != "or"}
            others = [code for name, code in named if name == "or"]
            shapes += [Shape(spelled(letter), position, units, codes, others) for position in positions.split(",")]
    return shapes


SHAPES = _shapes()
