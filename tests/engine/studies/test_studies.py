import re
from functools import cache

import numpy as np
import pytest
from pytest import approx

from llmlab.engine import Experiment, LabError, Sampler, generate, load
from llmlab.engine.analysis.scoring import scoring
from llmlab.engine.models.prediction import Context
from llmlab.engine.sampling.draw import mulberry32
from llmlab.engine.studies.catalog import STUDIES, studying
from llmlab.engine.studies.rounding import to_bfloat16
from llmlab.engine.work import finish
from tests.support.paths import CHECKPOINTS, REFERENCE, ROOT, copy_of

GREEDY = Sampler(temperature=0)
FIELDS = {
    "question-share": "head first rest spaces",
    "question-marks": "head first rest spaces",
    "ablation": "off correct looped unfinished",
    "copying": "head to_match to_answer word_start",
    "blindfold": "after correct",
    "loop-cure": "setting looped correct",
    "unseen": "question answer confidence",
    "sum-order": "order largest_change flips",
    "induction": "head induction previous duplicate",
    "redundancy": "head loss_change",
}


@cache
def table(name, model="tiny"):
    return finish(studying(name, load(model)))


@pytest.mark.parametrize("name", FIELDS)
@pytest.mark.parametrize("model", ["tiny", REFERENCE / "format-1/finished"], ids=["tiny", "own"])
def test_every_study_has_its_fields_a_finding_and_answers_that_open_in_the_lab(name, model):
    result = table(name, model)
    assert all(set(FIELDS[name].split()) <= set(row) for row in result.rows)
    assert result.finding.endswith(".") and len(result.cases) == len(result.rows)
    for case in (cases[-1] for cases in result.cases if cases and cases[-1].text):
        assert generate(case.experiment).text == case.text


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_runs_on_a_pretrained_model_or_says_why_not(name):
    if name in ("sum-order", "induction", "redundancy"):
        assert table(name, CHECKPOINTS / "gpt2").rows
    else:
        with pytest.raises(LabError, match="questions and answers"):
            table(name, CHECKPOINTS / "gpt2")
    with pytest.raises(LabError, match="only counts word pairs"):
        table(name, "bigram")


def test_ablation_counts_by_the_definitions(tiny):
    texts = {q: generate(Experiment(tiny, q, GREEDY, off="L0H1")).text for q in tiny.examples}
    rows = table("ablation").rows
    assert [row["off"] for row in rows] == [None, "L0H0", "L0H1", "L1H0", "L1H1"]
    assert rows[2]["looped"] == sum(bool(re.search(r"(.{1,3})\1{3}", text)) for text in texts.values()) > 0
    assert rows[2]["unfinished"] == sum("\n" not in text for text in texts.values()) > 0
    assert rows[0]["correct"] >= 38 and max(map(len, texts.values())) == 60


def test_the_question_share_is_the_mean_of_single_runs(tiny):
    runs = [generate(Experiment(tiny, question, GREEDY)) for question in tiny.examples]
    shares = [[s.attention[1, 0, 3 : 3 + len(run.experiment.prompt)].sum() for s in run.steps] for run in runs]
    row = table("question-share").rows[2]
    assert row["first"] == approx(np.mean([each[:3] for each in shares]), abs=1e-5)
    assert row["rest"] == approx(np.mean([np.mean(each[3:]) for each in shares]), abs=1e-5)


def test_question_marks_adds_the_attention_on_the_two_marks(tiny):
    runs = [generate(Experiment(tiny, question, GREEDY)) for question in tiny.examples]
    marks = [slice(len(run.prompt_ids) - 4, len(run.prompt_ids) - 2) for run in runs]  # of "?\na:"
    shares = [[step.attention[1, 0, own].sum() for step in run.steps[:3]] for run, own in zip(runs, marks, strict=True)]
    added = table("question-marks").rows[2]["first"] - table("question-share").rows[2]["first"]
    assert added == approx(np.mean(shares), abs=1e-5) and added > 0.01


def test_the_loop_cure_counts_the_loops_of_single_runs(tiny):
    def loops(sampler, seed=1):
        texts = [generate(Experiment(tiny, question, sampler, seed, off=head)).text for question in tiny.examples]
        return sum(bool(re.search(r"(.{1,3})\1{3}", text)) for text in texts)

    head = max(table("ablation").rows, key=lambda row: row["looped"])["off"]
    looped = {row["setting"]: row["looped"] for row in table("loop-cure").rows}
    assert f"With {head} off" in table("loop-cure").finding
    assert looped["greedy"] == loops(GREEDY) > looped["DRY 0.8"] == loops(Sampler(temperature=0, dry=0.8))
    assert looped["temperature 1.5"] == approx(np.mean([loops(Sampler(temperature=1.5), seed) for seed in (1, 2, 3)]))


def test_induction_scores_are_stripes_of_the_attention_on_repeated_tokens(tiny):
    found = {"induction": [], "previous": [], "duplicate": []}
    for seed in (1, 2, 3, 4):
        once = tuple(int(u * tiny.vocabulary) for u in mulberry32(seed, 48))
        attention = finish(tiny.attention(Context(once + once), range(96)))[0, 1]
        found["induction"] += [attention[48 + at, at + 1] for at in range(48)]
        found["duplicate"] += [attention[48 + at, at] for at in range(48)]
        found["previous"] += [attention[at + 1, at] for at in range(95)]
    assert table("induction").rows[1] == approx({"head": "L0H1"} | {name: np.mean(found[name]) for name in found})


def test_copying_looks_at_the_right_letters(tiny):
    run = generate(Experiment(tiny, "what is jazz", GREEDY))  # "q: what is jazz?\na:" and " jazz is ..."
    rows = [step.attention[1, 1] for step in run.steps[1:5]]
    expected = np.mean([row[11:15].sum() for row in rows]), np.mean([row[19:].sum() for row in rows])
    case = next(case for case in table("copying").cases[3] if case.experiment.prompt == "what is jazz")
    assert case.note.split()[:2] == [f"{value:.0%}" for value in expected]


def test_a_blindfold_matters_early_and_not_late():
    correct = {row["after"]: row["correct"] for row in table("blindfold").rows}
    assert correct[0] < 5 and correct[24] == correct[None] == table("ablation").rows[0]["correct"]


def test_unseen_questions_are_unseen(tiny):
    assert len(table("unseen").rows) == 12 and not {row["question"] for row in table("unseen").rows} & {*tiny.examples}


def test_coarser_numbers_move_the_logits_further():
    change = {row["order"]: row["largest_change"] for row in table("sum-order").rows}
    assert 0 < change["all at once"] < 1e-3 < change["float16"] < change["bfloat16"]


def test_bfloat16_keeps_eight_bits_and_rounds_ties_to_even():
    values = np.array([3.14159, 1 + 2**-8, 1 + 3 * 2**-8, -257], np.float32)
    assert to_bfloat16(values).tolist() == [3.140625, 1, 1 + 2**-6, -256]


def test_redundancy_is_the_change_of_the_loss(tiny):
    off = Experiment(tiny, "a", off="L1H0").edits
    intact, ablated = (finish(scoring(tiny, Context(tiny.reference, *how))).log_p.mean() for how in ((), (off,)))
    assert table("redundancy").rows[2]["loss_change"] == approx(intact - ablated, abs=1e-4)


def test_the_unseen_questions_of_a_users_model_come_from_its_own_corpus():
    model = load(copy_of(ROOT / "assets/models/tiny"))
    known = {word for question in model.examples for word in question.split()}
    questions = [row["question"] for row in finish(studying("unseen", model)).rows]
    assert len(questions) == 12 and set(" ".join(questions).split()) <= known
    assert not set(questions) & set(model.examples)
