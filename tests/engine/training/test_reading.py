import csv
import io
import json
from datetime import date
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl import Workbook

from llmlab.engine import LabError
from llmlab.engine.files import decode
from llmlab.engine.training.reading.files import read_corpus
from tests.support.commands import as_json
from tests.support.paths import CORPORA

PAIRS = (("what is tea", "leaves, in water."), ("2 + 2", "4."))
CSV = 'question,answer\nWhat is tea?,"Leaves, in water."\n2 + 2?,4\n'
SEMICOLONS = "What is tea?;Leaves, in water.\n2 + 2?;4\n"


def read(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return read_corpus(Path(name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", CSV),
        ("a.txt", CSV),
        ("a.CSV", CSV.replace("\n", "\r\n").replace("question,answer", " Question , ANSWER ")),
        ("a.csv", CSV.replace("\n", "\r")),
        ("a.csv", "My quiz,\n,\n" + CSV.replace("\n2", "\n\n,\n2")),
        ("a.csv", SEMICOLONS),
        ("a.csv", "Term;Definition\n" + SEMICOLONS),
        ("a.csv", "Leaves, in water.;What is tea?\n4;2 + 2?\n"),
        ("a.csv", "sep=;\nq;a\n" + SEMICOLONS),
        ("a.tsv", SEMICOLONS.replace(";", "\t")),
        ("a.txt", SEMICOLONS.replace(";", "\t")),
        ("a.csv", ',id,Answer,Question,\n,1,"Leaves,\nin water",What is tea,\n,2,4,2 + 2,\n'),
        ("a.jsonl", '{"q": "What is tea?", "a": "Leaves, in water."}\n\n{"Question": "2 + 2", "Answer": 4}'),
        ("a.json", '[{"prompt": "What is tea?", "completion": "Leaves, in water"},\n {"q": "2 + 2", "a": "4"}]'),
        ("a.txt", "q: What is tea?\na: Leaves, in water.\nq: 2 + 2?\na: 4"),
        ("a.txt", "My quiz\n\n1. Q: What is tea?\n   A: Leaves,\n   in water.\n\n\nQuestion 2: 2 + 2\nAnswer:4\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pairs_as_people_save_them(name, text, encoding):
    assert read(name, text, encoding).corpus.pairs == PAIRS


def test_what_is_passed_over_is_reported():
    assert read("a.csv", "My quiz\n" + CSV).notes == ("Passed over, as a title: line 1.",)
    assert read("a.csv", "q,a,level\nwhy?,because,1\n").notes == ("Not used: level.",)


def test_a_pair_of_words_is_not_taken_for_a_header():
    assert len(read("a.csv", "up,down\nfront,back\nhot,cold\n").corpus.pairs) == 3


def test_russian_from_an_old_spreadsheet():
    clean = read_corpus(CORPORA / "russian.txt").corpus
    text = "Вопрос;Ответ\r\n" + "".join(f"{question}?;{answer}\r\n" for question, answer in clean.pairs)
    assert read("a.csv", text, "cp1251").corpus.pairs == clean.pairs


def test_khmer_keeps_its_own_full_stop():
    assert read("a.csv", "សំណួរ,ចម្លើយ\nមេឃពណ៌អ្វី?,មេឃពណ៌ខៀវ។\n").corpus.pairs == (("មេឃពណ៌អ្វី", "មេឃពណ៌ខៀវ។"),)


def test_a_second_answer_is_another_right_one():
    assert read("a.txt", "q: a pet?\na: cat\na: dog\n").corpus.replies == {"a pet": {" cat.\n", " dog.\n"}}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", " \n", "empty"),
        ("a.txt", "a short note", "too few"),
        ("a.csv", CSV + "why?,\n", "line 4 has the question 'why' but no answer"),
        ("a.csv", CSV + "why?,this, and that\n", "line 4 has more cells"),
        ("a.csv", SEMICOLONS + "why?;this; and that\n", "line 3 has more cells"),
        ("a.csv", 'q,a\nwhy?,"because\nhow long?,12"\n', "line 2 opens a quote"),
        ("a.csv", "x,y,z\n1,2,3\n", "which columns"),
        ("a.csv", "question,prompt,answer\na,b,c\n", "question and prompt"),
        ("a.csv", CSV + "why?," + "long " * 100, "line 4 is 51. characters long; the limit is 480"),
        ("a.csv", "q,a\n" + "why?,so\n" * 20_001, "20,001 pairs"),
        ("a.jsonl", '{"q": "a", "a": "b"}\n{"q": ', "line 2 is not valid JSON"),
        ("a.jsonl", '{"text": "a"}', "line 1 should look like"),
        ("a.txt", "q: one?\nq: two?\na: yes\n", "line 1 has the question 'one' but no answer"),
        ("a.txt", "q: one?\na: yes\ntwo?\na: no\n", "line 3 looks like a question"),
        ("a.txt", "q: sky?\na: blue\nName a planet\na: mars\n", "line 3 looks like a question"),
        ("a.txt", "q: sky?\na: blue\n\nName a planet\na: mars\n", "line 4 looks like a question"),
        ("a.txt", "Question: Which?\nA: stone\nB: wind\nAnswer: B\n", "line 3 looks like one of several choices"),
        ("a.txt", "#separator:tab\nThe {{c1::sky}} is blue\t\n", "line 2 is a cloze card"),
        ("a.txt", "#separator:slash\na/b\n", "separator 'slash'"),
        ("a.txt", "uno\tone\tnumber\ndos\ttwo\tnumber\n" * 30, "which columns"),
        ("a.yml", "conversations:\n- - hello\n  - hi\n" * 30, "Save it as CSV"),
        ("a.jsonl", '{"q": "a", "a": "b", "a": "c"}', "same field twice"),
        ("a.jsonl", '{"q": ["a", "b"], "a": "c"}', "line 1: a question must be one text"),
        ("a.json", '{"data": [{"q": "a", "a": "b"}, {"q": "c"}]}', "item 2 of data"),
        ("a.xlsx", "q,a\nwhy?,so\n", "no .xlsx workbook"),
        ("a.json", '[{"q": "a", "a": "b"},\n{"q": "c"}]', "line 2 should look like"),
        ("a.json", '[{"q": "a", "a": "b"},\n', "never closed"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_file_is_refused_with_the_line(name, text, message):
    with pytest.raises(LabError, match=message):
        read(name, text)


def test_prose_with_commas_is_plain_text_and_is_kept_as_written():
    text = "First the rain, then the sun.\nA: that was all.\n" * 20
    assert read("a.txt", text).corpus.text == text


def test_a_file_that_is_no_text_is_refused():
    Path("a.zip").write_bytes(b"PK\x03\x04" + bytes(range(256)) * 9)
    with pytest.raises(LabError, match="not a text file"):
        read_corpus(Path("a.zip"))


@example("1+AGE- ~{hi~}")
@example("\x1b[2J")
@example("а.\nв")
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff\0"), max_size=40))
def test_valid_utf_8_is_read_as_utf_8_however_odd(text):
    assert decode(text.encode(), "") == text


DECK = (("la casa", "the house."), ("el perro", "the dog."), ("el sol", "the sun."))


def lines(form):
    return "".join(form.replace("Q", question).replace("A", answer[:-1]) + "\n" for question, answer in DECK)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", lines("Q\tA")),
        ("a.txt", lines("Q,A")),
        ("a.csv", "```csv\n" + lines("Q,A") + "```\n"),
        ("a.txt", "My deck\n#separator:tab\n" + lines("Q\tA")),
        ("a.txt", "Spanish, week 1; nouns\n\n" + lines("Q\tA")),
        ("a.csv", lines('"Q" , "A" ')),
        ("a.csv", "Word,Translation\n" + lines("Q,A")),
        ("a.csv", "question,answer,solution\n" + lines("Q,A,look it up")),
        ("a.csv", "instruction,input,output\n" + lines("Q,,A")),
        ("a.csv", "input,output\n" + lines("Q,A")),
        ("a.txt", "#separator:tab\n#html:false\n" + lines("Q\tA")),
        ("a.csv", "#separator:Comma\n#columns:Back,Front\n#deck:Spanish\n" + lines("A,Q")),
        ("a.txt", "#separator:Pipe\n#columns:Es|En|Note\n" + lines("Q|A|easy")),
        ("a.txt", "#separator:tab\n#guid column:1\n#deck column:2\n#tags column:5\n" + lines("k1\tnouns\tQ\tA\t")),
        (
            "a.txt",
            "#separator:tab\n#html:true\n" + lines('Q<br>[sound:x.mp3]\t"<b class=""x"">A</b>&nbsp;<img src=x>"'),
        ),
        ("a.jsonl", lines('{"instruction": "Q", "input": null, "output": "A"}')),
        ("a.jsonl", lines('{"question": "Q", "answer": ["A"]}')),
        ("a.jsonl", lines('{"question": "Q", "answers": {"text": ["A"], "answer_start": [0]}}')),
        ("a.jsonl", lines('{"conversations": [{"from": "human", "value": "Q"}, {"from": "gpt", "value": "A"}]}')),
        ("a.jsonl", lines('{"messages": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}]}')),
        ("a.json", '{"data": [{"qas": [' + lines('{"question": "Q", "answers": [{"text": "A"}]},')[:-2] + "]}]}"),
        ("a.txt", lines("Term: Q\nDefinition: A\n")),
    ],
    ids=lambda value: value[:20],
)
def test_a_deck_with_no_question_marks_in_any_form(name, text):
    assert read(name, text).corpus.pairs == DECK


def test_a_first_pair_is_no_header_just_because_the_others_ask():
    reading = read("a.csv", "name a planet,mars\n" + "sky?,blue\n" * 4)
    assert len(reading.corpus.pairs) == 5 and "line 1 is a pair too" in reading.notes[0]


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t"), ("a.txt", "\t")])
@pytest.mark.parametrize("rows_below", [2, 8000])
def test_a_stray_quote_swallows_no_rows(name, separator, rows_below):
    reading = read(name, ('q,a\ninch," is its sign\n' + "foot,twelve inches\n" * rows_below).replace(",", separator))
    assert reading.corpus.pairs == (("inch", '" is its sign.'), *[("foot", "twelve inches.")] * rows_below)
    assert reading.notes == ("A quote that does not enclose a cell is kept as a sign: line 2.",)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"instruction": "Who?", "context": "It is Bo.", "response": "Bo", "kind": "easy"}'),
        ("a.csv", "context,instruction,response,kind\nIt is Bo.,Who?,Bo,easy\n"),
        ("a.txt", "context: It is Bo.\nq: Who?\na: Bo\n"),
    ],
)
def test_a_context_is_joined_to_its_question_and_reported(name, text):
    reading = read(name, text)
    assert reading.corpus.pairs == (("who? it is bo.", "bo."),)
    assert reading.notes[0].startswith("The context is joined to the question: line")
    assert ("Not used: kind." in reading.notes) == ("kind" in text)


def test_what_json_and_marked_text_leave_out_or_join_is_reported():
    turns = [{"role": role, "content": "x"} for role in ("system", "user", "assistant")]
    assert read("a.jsonl", json.dumps({"id": 7, "messages": turns})).notes == (
        "The system message is left out: line 1.",
        "Not used: id.",
    )
    assert read("a.txt", "q: why?\na: it is\nso\n").notes == ("Joined to the line above: line 3.",)


def test_numbers_stay_as_written_and_a_list_is_several_answers():
    assert read("a.jsonl", '{"q": 1.0, "a": [3.10, 1e3, true]}').corpus.replies == {
        "1.0": {" 3.10.\n", " 1e3.\n", " true.\n"}
    }


def test_a_workbook_is_read_as_it_is_shown():
    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Quiz")
    answers = [(4, "General"), (3.1, "0.00"), (0.25, "0%"), (0.1 + 0.2, "General"), (date(1969, 7, 20), "d mmm yyyy")]
    for row in (["My quiz"], [], [None, "Question", "Answer"]):
        sheet.append(row)
    for value, form in answers:
        sheet.append([None, "what", value])
        sheet.cell(sheet.max_row, 3).number_format = form
    book.save("quiz.xlsx")
    reading = read_corpus(Path("quiz.xlsx"))
    assert [answer for _, answer in reading.corpus.pairs] == ["4.", "3.10.", "25%.", "0.3.", "1969-07-20."]
    assert set(reading.notes) == {
        "A date or a number is read by its value, without its format: line 8.",
        "Passed over, as a title: line 1.",
        "Not used: the sheet Sheet.",
    }


def test_a_guessed_encoding_is_named_and_can_be_overruled():
    Path("a.csv").write_bytes("question,answer\ncity?,Łódź\n".encode("cp1250"))
    words = ("train", "a.csv", "--out", "x", "--dry-run")
    assert "a.csv was read as " in as_json(*words)["notes"][0]
    given = as_json(*words, "--encoding", "cp1250")
    assert (given["pairs"], given["notes"]) == ([["city", "łódź."]], [])
    with pytest.raises(LabError, match="no encoding 'polish'"):
        read_corpus(Path("a.csv"), encoding="polish")


CELLS = st.text('ab ,;"\t|', min_size=1, max_size=8).filter(str.strip)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_whatever_a_spreadsheet_writes_is_read_back(rows, separator):
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows([("question", "answer"), *rows])
    expected = tuple((" ".join(question.split()), " ".join(answer.split()) + ".") for question, answer in rows)
    assert read("a.csv", saved.getvalue()).corpus.pairs == expected
