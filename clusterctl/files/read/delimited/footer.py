"""Finding where a text file's data ends, above any closing totals, averages and notes.

A footer starts with a row that is evidently not data, and no row below it could be data. So a last
row that only has gaps stays a row, and one that was cut short stays an error.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from clusterctl.files.read.delimited.dialect import Dialect, parse_rows
from clusterctl.files.read.delimited.header import Layout, Row
from clusterctl.files.read.delimited.records import LINE_ENDS, unquoted
from clusterctl.files.read.notation import MISSING, is_number

MOST_ROWS = 50
SUMMARY = (
    r"(?i)\W*(?:(?:grand|overall|column|weighted|sub)[ -]?)?"
    r"(?:totals?|sum|averages?|avg|mean|median|overall"
    r"|gesamt\w*|summe|mittelwert|durchschnitt|total général|moyenne|total general|promedio"
    r"|totale|média|totaal|gemiddelde|итого|всего|среднее|合计|总计|合計|平均)"
    r"(?: (?:of|for|all|across|per) .*| ?\(.*\)| \d{4})?\W*"
)
STATISTIC = r"(?i)(?:n|count|min|max|minimum|maximum|sd|st(?:d|andard)?\W*(?:dev\w*)?)\W*"
NOTE = r"(?i)[#*†©]|[(\[]\w[)\]] |(?:notes?|sources?)\b|[^\d:]+:(?: |$)"
SENTENCE_WORDS = 3


def footer_rows(text: bytes, dialect: Dialect) -> list[Row]:
    """The rows at the end of a file's last text that are not data."""
    layout, rows = dialect.layout, list[Row]()
    for row in islice(_backwards(text, dialect.delimiter), MOST_ROWS):
        rows.insert(0, row)
        if _could_be_data(row, layout) and not (_label(row, SUMMARY) or _label(row, STATISTIC)):
            break
    for at, row in enumerate(rows):
        apart = at > 0 and rows[at - 1].stop != row.start and not _is_spaced(dialect)
        if _is_summary(row, layout) or _is_note(row, layout, apart=apart):
            return rows[at:]
    return []


def _is_spaced(dialect: Dialect) -> bool:
    """Whether the data has blank lines, so that one does not set a footer apart."""
    layout = dialect.layout
    data = [row for row in layout.rows if row.start >= dialect.start and layout.is_data(row)]
    return any(row.stop != below.start for row, below in pairwise(data[:-1]))


def _backwards(text: bytes, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank, from the last."""
    for stop, start in pairwise(np.append(0, unquoted(text, LINE_ENDS, delimiter) + 1)[::-1]):
        for row in parse_rows(text[start:stop], 0, delimiter):
            is_crlf = text[stop - 1 : stop + 1] == b"\r\n"
            yield replace(row, start=int(start), stop=int(stop) + is_crlf)


def _label(row: Row, pattern: str) -> str | None:
    """A row's first word, if it matches, is beside numbers, and no other cell names anything."""
    cells = [cell for cell in row.cells if cell not in MISSING]
    words = [cell for cell in cells if not is_number(cell)]
    if not 0 < len(words) < len(cells) or not re.fullmatch(pattern, words[0]):
        return None
    others = (word for word in words if not (re.fullmatch(pattern, word) or word.startswith("#")))
    return words[0] if all(word.lower().split()[0] == "all" for word in others) else None


def _is_summary(row: Row, layout: Layout) -> bool:
    """Whether a row is labelled as a total or an average. A rating of `Average` would recur."""
    if not (label := _label(row, SUMMARY)):
        return False
    at = row.cells.index(label)
    others = (each for each in layout.rows[1:] if each.cells != row.cells)
    return all(each.cells[at : at + 1] != [label] for each in others)


def _could_be_data(row: Row, layout: Layout) -> bool:
    if row.filled == 1 and layout.used > 1:
        return layout.is_data(row)
    if (row.filled <= 2 < layout.used or not layout.fits(row)) and re.match(NOTE, row.cells[0]):
        return False  # such as `Rows:,150`
    return layout.has_numbers(row) or (layout.fits(row) and not layout.word_count(row))


def _is_note(row: Row, layout: Layout, *, apart: bool) -> bool:
    if _could_be_data(row, layout):
        return False
    words = len(row.cells[0].split())
    if not layout.fits(row):
        return apart or words > 1 or bool(re.match(NOTE, row.cells[0]))
    in_numbers = 0 in layout.numeric and words >= SENTENCE_WORDS
    return in_numbers or (
        row.filled < layout.used and (apart or bool(re.match(NOTE, row.cells[0])))
    )
