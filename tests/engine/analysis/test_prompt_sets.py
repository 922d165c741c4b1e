from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from openpyxl import Workbook
from pytest import approx

from llmlab.engine import LabError, heads, lens, load, trace
from llmlab.engine.analysis.cases import cases_in
from llmlab.engine.analysis.targets import single_token, spelling, token_meant
from tests.support.commands import as_json, llmlab
from tests.support.paths import CHECKPOINTS, GPT2

ROWS = [
    {"prompt": "what is amber", "corrupt": "what is honey", "target": "a", "versus": "b"},
    {"prompt": "what is jazz", "corrupt": "what is rain", "target": "j", "versus": "r"},
    {"prompt": "what is dew", "corrupt": "what is jazz", "target": "d", "versus": "j"},
]
CSV = "\n".join(",".join(row) for row in [ROWS[0], *(row.values() for row in ROWS)]) + "\n"


def read(text, name="set.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return [(case.prompt, case.corrupt, case.target, case.versus) for case in cases_in(name, id)]


def test_measures_are_averaged_before_they_are_normalised(tiny):
    result = trace(tiny, prompts=ROWS, after=" ", site="head")
    each = [trace(tiny, **row, after=" ", site="head") for row in ROWS]
    gaps = np.array([own.clean - own.corrupt for own in each])
    shares = np.array([own.effect * gap for own, gap in zip(each, gaps, strict=True)]) / gaps.mean()
    assert_allclose(result.effect, shares.mean(0))
    assert_allclose(result.spread, shares.std(0, ddof=1))
    assert [own.effect.tolist() for own in result.each] == [own.effect.tolist() for own in each]


def test_positions_are_lined_up_from_the_end(tiny):
    result = trace(tiny, prompts=ROWS, after=" ")
    assert "lined up from the end" in result.remark and len(result.tokens) == 21
    assert_allclose(result.shift[:, -1], np.mean([own.shift[:, -1] for own in result.each], axis=0))


def test_heads_and_lens_give_the_mean_the_spread_and_each(tiny):
    Path("set.csv").write_text(CSV)
    asked = [{name: row[name] for name in ("prompt", "target", "versus")} | {"after": " "} for row in ROWS]
    changes = [heads(tiny, **each).change[1, 0] for each in asked]
    data = as_json("heads", "tiny", "--prompts", "set.csv", "--after", " ")
    assert data["heads"]["L1H0"]["change"] == approx(np.mean(changes))
    assert data["heads"]["L1H0"]["change_spread"] == approx(np.std(changes, ddof=1))
    assert [own["heads"]["L1H0"]["change"] for own in data["each"]] == changes
    odds = [lens(tiny, **each).p_target[1] for each in asked]
    assert lens(tiny, prompts="set.csv", after=" ").p_target[1] == approx(np.mean(odds))
    data = as_json("lens", "tiny", "--prompts", "set.csv", "--after", " ")
    assert data["layers"][1]["p_target_spread"] == approx(np.std(odds, ddof=1))
    for command in ("heads", "lens", "trace"):
        status, out, _ = llmlab(command, "tiny", "--prompts", "set.csv", "--after", " ")
        assert status == 0 and "±" in out and "what is dew" in out


def test_compare_counts_the_answers_that_contain_a_text():
    data = as_json(
        "compare", "tiny", "name a planet", "--seeds", 20, "--setting", "temperature=1", "--contains", "MARS"
    )
    assert 0 < data["counts"][0]["contains"] == sum("mars" in row["text"] for row in data["rows"]) < 20
    Path("set.csv").write_text("question;expected\nwhat is jazz;music\nwhat is dew;music\n")
    [count] = as_json("compare", "tiny", "--prompts", "set.csv", "--setting", "temperature=0")["counts"]
    assert (count["contains"], count["answers"], count["spread"]) == (3, 6, approx(0.5**0.5))


@pytest.mark.parametrize(
    "text",
    [CSV.replace(",", ";"), CSV.replace(",", "\t"), CSV.replace(",", " , "), CSV.replace("\n", "\r\n\r\n"),
     CSV.encode("utf-16"), "Prompts\n,,,\n" + CSV, CSV.replace("prompt,corrupt", "Clean Prompt,CORRUPTED"),
     CSV.replace("\n", ",note\n"), CSV.replace("\n", ",,\n")],
)  # fmt: skip
def test_a_table_is_read_as_people_save_it(text):
    assert read(text) == [tuple(row.values()) for row in ROWS]


def test_a_workbook_and_a_plain_list_are_read():
    book = Workbook()
    for row in (["My set"], [], ["Target", "Prompt"], [4, "2 + 2 ="]):
        book.active.append(row)
    book.save("set.xlsx")
    assert read(Path("set.xlsx").read_bytes(), "set.xlsx") == [("2 + 2 =", None, "4", None)]
    for text, name in (("red, blue,\n\nthe end\n", "set.txt"), ('prompt\n"red, blue,"\nthe end', "set.csv")):
        assert [case[0] for case in read(text, name)] == ["red, blue,", "the end"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "empty"), ("a,b\nc,d", "no header"), ("prompt,target", "has none"), ("prompt,target\n,a", "line 2 has no"),
     ("prompt,target\nred, blue,a", "line 2 has more cells"), ("prompt,text\na,b", "two of its columns"),
     ("prompt\n" + "a\n" * 6000, "1 to 5,000")],
    ids=range(7),
)  # fmt: skip
def test_an_ambiguous_table_is_refused(text, message):
    with pytest.raises(LabError, match=message):
        read(text)


def test_a_bad_row_is_named_before_any_work():
    Path("set.csv").write_text(CSV + "what is dew,what is dew,d,j\n")
    status, _, message = llmlab("trace", "tiny", "--prompts", "set.csv")
    assert status == 2 and "set.csv, line 5: The two prompts give the same tokens" in message


def test_a_word_gets_the_space_that_it_would_have_unless_it_is_quoted():
    model = load(CHECKPOINTS / "gpt2")
    for typed, before, label in (("the", "in", " the"), ("a", "\n", "a"), ("'a'", "in", "a"), (",", "in", ",")):
        assert model.label(token_meant(model, typed, before)[0]) == label
    assert all(single_token(model, spelling(model, token)) == token for token in range(model.vocabulary))
    with pytest.raises(LabError, match="has no token 99999"):
        single_token(model, "<id 99999>")


@pytest.mark.hub
def test_gpt2_gives_the_published_effects_on_eight_prompts():
    frames = {
        "When John and Mary went to the shops,{} gave the bag to": (" Mary", " John"),
        "When Tom and James went to the park,{} gave the ball to": (" Tom", " James"),
        "When Dan and Sid went to the shops,{} gave an apple to": (" Dan", " Sid"),
        "After Martin and Amy went to the park,{} gave a drink to": (" Martin", " Amy"),
    }
    rows = [
        {
            "prompt": frame.format(giver),
            "corrupt": frame.format(taker),
            "target": taker.strip(),
            "versus": giver.strip(),
        }
        for frame, names in frames.items()
        for taker, giver in (names, names[::-1])
    ]
    result = trace(load(GPT2), prompts=rows, site="head", bos=True)
    assert (result.clean, result.corrupt) == approx((3.5519, -3.5519), abs=1e-3)
    assert result.effect[[10, 5, 8], [7, 5, 6]] == approx([-0.4799, 0.3435, 0.3186], abs=1e-3)
