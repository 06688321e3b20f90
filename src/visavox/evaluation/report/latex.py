"""A table as LaTeX that fits the text's width and the page, and needs only booktabs."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from visavox.evaluation.report.tables import Quantity, Table

_SIZES = {r"\small": 68, r"\footnotesize": 75, r"\scriptsize": 86, r"\tiny": 108}  # characters across a narrow page
_ONE_COLUMN = 46  # characters across a column of a two-column paper
_PADDING, _WORD, _DETAIL = 2.5, 10, 0.85  # characters between columns; the longest unbroken word; small print's width
_LINES, _LONGEST = 28, 300  # a float's height; the characters of one cell
_BREAKS = re.compile(r"\s+|(?<=[a-z])-(?=[a-z])")  # where TeX breaks a line unasked
_ESCAPES = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", '"': "''"}
    | dict(zip("\u2013\u2014\u2018\u2019\u201c\u201d\u2026", ("--", "---", "`", "'", "``", "''", "..."), strict=True))
    | {"\N{MINUS SIGN}": "$-$", "\N{PLUS-MINUS SIGN}": r"$\pm$", "\N{MULTIPLICATION SIGN}": r"$\times$"}
)
_LETTERS = dict(zip("łŁøØßæÆœŒ\u0131", ("l", "L", "o", "O", "ss", "ae", "AE", "oe", "OE", "i"), strict=True))
_PLAIN = str.maketrans("đĐðÐ", "dDdD")
_ABOVE = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c", "`'^~=u.\"rHv", strict=True))
_BELOW = {"\u0323": "d", "\u0327": "c", "\u0331": "b"}


def to_latex(table: Table, origin: str) -> str:
    """A float, or one a page for a long table. The caption says where the data came from."""
    rows = [[Quantity(None, heading) for heading in table.headings], *table.shown]
    least, most = zip(*map(_widths, zip(*rows, strict=True), table.numeric), strict=True)
    size, room = next((each for each in _SIZES.items() if sum(least) <= each[1]), (r"\tiny", sum(least)))
    spare = min(1, (room - sum(least)) / max(1, sum(most) - sum(least)))
    widths = [low + spare * (high - low) for low, high in zip(least, most, strict=True)]
    kind, across = ("table", _ONE_COLUMN) if sum(widths) <= _ONE_COLUMN else ("table*", sum(widths))
    columns = "".join(rf"p{{\dimexpr{0.995 * width / across:.4f}\linewidth-2\tabcolsep}}" for width in widths)
    floats: list[str] = []
    for page in _pages(rows[1:], widths):
        caption = f"{table.title}, continued." if floats else f"{table.title}. {origin}. {table.note}".strip()
        header, *body = (_row(row, table.numeric) for row in (rows[0], *page))
        lines = [
            rf"\begin{{{kind}}}",
            rf"\caption[]{{{_text(caption, 40)}}}",
            rf"\smallskip\centering{size}\tabcolsep=4pt",
        ]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
        floats.append("\n".join([*lines, r"\end{tabular}", rf"\end{{{kind}}}", ""]))
    return "\\clearpage\n".join(floats)


def _widths(column: Sequence[Quantity], numeric: bool) -> tuple[float, float]:
    """The least that a column needs when its cells wrap, and the most that it can use, in characters."""
    texts = [(cell.text, 1.1) for cell in column] + [(cell.detail, _DETAIL) for cell in column]
    words = [_length(word) * scale for text, scale in texts for word in _BREAKS.split(text)]
    least = max((each if numeric and each < 2 * _WORD else min(each, 1.2 * _WORD) for each in words), default=1)
    return least + _PADDING, max(least, *(_length(text) * scale for text, scale in texts)) + _PADDING


def _pages(rows: Sequence[Sequence[Quantity]], widths: Sequence[float]) -> Iterator[Sequence[Sequence[Quantity]]]:
    start, lines = 0, 0
    for index, row in enumerate(rows):
        height = max(
            sum(math.ceil(1.2 * _length(text) / width) for text in (cell.text, cell.detail))
            for cell, width in zip(row, widths, strict=True)
        )
        if lines and lines + height > _LINES:
            yield rows[start:index]
            start, lines = index, 0
        lines += height
    yield rows[start:]


def _row(cells: Sequence[Quantity], numeric: Sequence[bool]) -> str:
    return " & ".join(map(_cell, cells, numeric)) + r" \tabularnewline"


def _cell(cell: Quantity, numeric: bool) -> str:
    text = _text(cell.text if len(cell.text) <= _LONGEST else cell.text[:_LONGEST] + "...")
    text = rf"\textbf{{{text}}}" if cell.strong else text
    detail = rf"\par\scriptsize {_text(cell.detail, 2 * _WORD)}" if cell.detail else ""
    return (r"\raggedleft " if numeric else r"\raggedright ") + text + detail


def _text(text: str, unbroken: int = _WORD) -> str:
    """A long word may break anywhere. XeTeX and LuaTeX get letters as they are; pdfTeX the nearest that it has."""
    words = []
    for word in "".join(each if each.isprintable() else " " for each in unicodedata.normalize("NFC", text)).split():
        long = any(_length(part) > unbroken + 2 * part.isalpha() for part in _BREAKS.split(word))
        joint = r"\hspace{0pt}" if long else ""
        step = 3 if word.isascii() else 1
        parts = [word[start : start + step] for start in range(0, len(word), step)]
        exact = joint.join("".join(_ESCAPES.get(each, each) for each in part) for part in parts)
        nearest = joint.join("".join(map(_nearest, part)) for part in parts)
        words.append(exact if exact == nearest else rf"\ifdefined\Umathcode {exact}\else {nearest}\fi{{}}")
    return " ".join(words)


def _nearest(character: str) -> str:
    if character.isascii() or character in _ESCAPES:
        return _ESCAPES.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character.translate(_PLAIN)))
    if not (base.isascii() or base in _LETTERS):
        return f"{{[}}U+{ord(character):04X}]"
    above = [_ABOVE[mark] for mark in marks if mark in _ABOVE]
    letter = rf"{{\{_LETTERS.get(base, base)}}}" if base in _LETTERS or (base == "i" and above) else base
    for accent in above[:1] + [_BELOW[mark] for mark in marks if mark in _BELOW]:
        letter = rf"\{accent}{{{letter}}}"
    if len(above) > 1:  # as in Vietnamese; TeX's own accents do not stack
        return rf"{{\leavevmode\ooalign{{{letter}\cr\hidewidth\raise.45ex\hbox{{\{above[1]}{{}}}}\hidewidth}}}}"
    return letter


def _length(text: str) -> float:
    """About how many average characters the text takes in pdfTeX."""
    printed = re.sub("[^\0-\u024f\u1e00-\u2212]", "[U+0000]", text[:_LONGEST])
    return len(printed) + 0.6 * sum(map(str.isupper, printed))
