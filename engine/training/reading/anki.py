"""Anki's text export: lines such as #separator:tab describe the table below them."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

from ...errors import LabError, excerpt
from ...tables.delimited import TITLE_ROWS, checked_rows
from ...tables.report import Report
from .names import ANSWER, QUESTION, name_a_pair
from .records import Record
from .tables import find_separator, record_of

SETTING = re.compile(r"#(separator|html|columns|tags|deck|notetype|if matches|match scope|\w+ column)\s*:(.*)", re.I)
SEPARATOR_NAMES = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "colon": ":", "space": " "}
SOUND = re.compile(r"\[sound:[^]]*]")
CLOZE = re.compile(r"\{\{c\d+::")
BREAKING_TAGS = {"br", "div", "p", "li", "tr", "td", "hr"}


def anki_settings(lines: list[str]) -> dict[str, str]:
    """Empty if this is no Anki export."""
    matches = (SETTING.fullmatch(line.strip()) for line in lines[:TITLE_ROWS])
    return {match[1].lower(): match[2].strip(" ") for match in matches if match}


def anki_records(lines: list[str], settings: dict[str, str], report: Report) -> Iterator[Record]:
    start = 1 + max(at for at, line in enumerate(lines[:TITLE_ROWS]) if SETTING.fullmatch(line.strip()))
    for number, line in enumerate(lines[:start], 1):
        if line.strip() and not SETTING.fullmatch(line.strip()):
            report.note("Passed over, as a title", number)
    separator = _separator(settings.get("separator", "")) or find_separator(lines[start:])[0]
    names = _column_names(settings, separator)
    has_markup = settings.get("html", "").lower().startswith("true")
    for row in checked_rows(lines, separator, report, start):
        if len(row.cells) == 1:
            raise LabError(f"line {row.line} lacks the file's separator, {separator!r}, so it holds no pair.")
        if any(map(CLOZE.search, row.cells)):
            raise LabError(f"line {row.line} is a cloze card, with no question and answer. Export without those.")
        cells = [_plain_text(cell, has_markup, row.line, report) for cell in row.cells]
        yield record_of(row._replace(cells=cells), names, report)


def _separator(setting: str) -> str:
    name = re.match("[a-z]*", setting.lower())
    if name and name[0] in SEPARATOR_NAMES:
        return SEPARATOR_NAMES[name[0]]
    if len(setting) > 1 or setting == '"':
        raise LabError(f"the separator {excerpt(setting)} is none of {', '.join(SEPARATOR_NAMES)}.")
    return setting


def _column_names(settings: dict[str, str], separator: str) -> list[str]:
    """Unless #columns names them, the question and the answer are a note's first two fields."""
    given = [name.strip(' "') for name in settings.get("columns", "").split(separator)]
    if name_a_pair(given):
        return given
    names = dict(enumerate(given))
    own_columns = set()  # Anki's: the note's id, its type, deck and tags
    for key, value in settings.items():
        if key.endswith(" column") and (number := re.match(r"\d{1,3}", value)):
            names[int(number[0]) - 1] = key.removesuffix(" column")
            own_columns.add(int(number[0]) - 1)
    question, answer, *_ = (column for column in range(len(own_columns) + 2) if column not in own_columns)
    names |= {question: QUESTION, answer: ANSWER}
    return [names.get(column, "") for column in range(max(names) + 1)]


def _plain_text(cell: str, has_markup: bool, line: int, report: Report) -> str:
    if SOUND.search(cell) or (has_markup and "<img" in cell):
        report.note("Pictures and sounds are left out", line)
    cell = SOUND.sub(" ", cell)
    if not has_markup:
        return cell
    parser = _TextOfHtml()
    parser.feed(cell)
    parser.close()
    if parser.text != cell:
        report.note("The markup is removed", line)
    return parser.text


class _TextOfHtml(HTMLParser):
    text = ""

    def handle_data(self, data: str) -> None:
        self.text += data

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        if tag == "sup":  # or 10² would read 102
            self.text += "^"

    def handle_endtag(self, tag: str) -> None:
        if tag in BREAKING_TAGS:
            self.text += " "
