from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from llmlab.engine import LabError
from llmlab.engine.files import decode
from llmlab.engine.training.reading.files import read_corpus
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
    assert read("a.csv", "My quiz\n" + CSV).notes == ("Passed over, as a title or header: line 1.",)
    assert read("a.csv", "q,a,level\nwhy?,because,1\n").notes == ("Columns not used: level.",)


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
        ("a.csv", 'q,a\nwhy?,"because\nhow?,so\n', "line 2 opens a quote"),
        ("a.csv", "x,y,z\n1,2,3\n", "which columns"),
        ("a.csv", "question,prompt,answer\na,b,c\n", "question and prompt"),
        ("a.csv", CSV + "why?," + "long " * 100, "line 4 is 51. characters long; the limit is 480"),
        ("a.csv", "q,a\n" + "why?,so\n" * 20_001, "20,001 pairs"),
        ("a.jsonl", '{"q": "a", "a": "b"}\n{"q": ', "line 2 is not valid JSON"),
        ("a.jsonl", '{"text": "a"}', "line 1 should look like"),
        ("a.txt", "q: one?\nq: two?\na: yes\n", "line 1 has the question 'one' but no answer"),
        ("a.txt", "q: one?\na: yes\ntwo?\na: no\n", "line 3 looks like a question"),
        ("a.csv", "q,a\n" + 'why?,"so\n' + "how?,like this and like that\n" * 8000, "line 2 opens a quote"),
        ("a.json", '[{"q": "a", "a": "b"},\n{"q": "c"}]', "line 2 should look like"),
        ("a.json", '[{"q": "a", "a": "b"},\n', "never closed"),
    ],
    ids=range(17),
)
def test_a_doubtful_file_is_refused_with_the_line(name, text, message):
    with pytest.raises(LabError, match=message):
        read(name, text)


def test_prose_with_commas_is_plain_text_and_is_kept_as_written():
    text = "First the rain, then the sun.\nA: that was all.\n" * 20
    assert read("a.txt", text).corpus.text == text


def test_a_file_that_is_no_text_is_refused():
    Path("a.xlsx").write_bytes(b"PK\x03\x04" + bytes(range(256)) * 9)
    with pytest.raises(LabError, match="not a text file"):
        read_corpus(Path("a.xlsx"))


@example("1+AGE- ~{hi~}")
@example("\x1b[2J")
@example("а.\nв")
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff\0"), max_size=40))
def test_valid_utf_8_is_read_as_utf_8_however_odd(text):
    assert decode(text.encode(), "") == text
