import csv
import io
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx

from llmlab.engine import Experiment, Sampler, generate, load
from llmlab.tui.commands.main import COMMANDS
from llmlab.tui.reports.commands import command_for
from llmlab.tui.tables import to_csv
from tests.support.commands import as_json, llmlab
from tests.support.paths import CHECKPOINTS, CORPORA
from tests.support.strategies import samplers, seeds

RANDOM = CHECKPOINTS / "llama-grouped"
PIECES = CHECKPOINTS / "llama"  # its tokenizer puts a space before any text


def test_probs():
    assert as_json("probs", "--logits", "-3,0,3")["probs"] == approx([0.002, 0.047, 0.950], abs=5e-4)
    counted = as_json("probs", "--probs", "5,5,3,3,2,2,2,1,1", "--draws", 10_000, "--seed", 1)
    assert counted["counts"] == [2143, 2052, 1238, 1267, 828, 841, 788, 453, 390]
    assert as_json("probs", "--logits", "-1,-1.5", "--history", "0,0", "--repeat-penalty", 2)["probs"][1] > 0.5


def test_a_flag_overrides_a_preset():
    result = as_json("probs", "--probs", ".5,.3,.2", "--preset", "llama.cpp", "--temperature", 0.5, "--top-p", 0.6)
    assert result["probs"] == approx([0.735, 0.265, 0], abs=5e-4)


def test_generate():
    result = as_json("generate", "tiny", "What is dew?", "--temperature", 0, "--top", 2, "--attention")
    first = result["steps"][0]
    assert (result["text"], result["stop"]) == (" dew is water on morning grass.\n", "end")
    assert "".join(step["text"] for step in result["steps"]) == result["text"]
    assert len(first["top"]) == 2 and {"id", "text", "logit", "p_model", "p_final"} <= set(first["top"][0])
    assert list(first["attention"]) == ["L0H0", "L0H1", "L1H0", "L1H1"]
    assert len(first["attention"]["L1H1"]) == len(result["prompt_ids"]) and sum(first["attention"]["L1H1"]) == approx(1)


def test_chat_and_bos_change_what_is_fed():
    plain, bos, chat = (as_json("generate", RANDOM, "hi", *f)["prompt_ids"] for f in ((), ["--bos"], ["--chat"]))
    assert bos == [0, *plain] and load(RANDOM).decode(tuple(chat)) == "<s>[hi]</s>\nreply:"


def test_a_prompt_can_come_from_a_file_or_a_pipe():
    Path("prompt.txt").write_bytes("one\r\nтри\r\n".encode())
    piped = subprocess.run(
        ["llmlab", "generate", RANDOM, "-", "--json"], input="one\nтри\n".encode(), capture_output=True
    )
    from_file = as_json("generate", RANDOM, "--prompt-file", "prompt.txt")
    assert json.loads(piped.stdout)["prompt_ids"] == from_file["prompt_ids"] == list(load(RANDOM).encode("one\nтри"))


def test_heads_lens_and_score_agree_with_generate():
    step = as_json("generate", "tiny", "name a planet", "--temperature", 0, "--off", "1.0")["steps"][0]
    heads = as_json("heads", "tiny", "name a planet", "--target", step["text"])
    assert 2.718281828 ** heads["heads"]["L1H0"]["ablated"] == approx(step["p_model"], rel=1e-4)
    lens = as_json("lens", "tiny", "name a planet", "--off", "1.0")["layers"]
    assert [row["after"] for row in lens] == ["embed", "L0", "L1"]
    assert lens[-1]["top"][0]["p"] == approx(step["p_model"], rel=1e-4)
    scored = as_json("score", "tiny", "q: name a planet?\na:" + step["text"], "--off", "1.0")["tokens"]
    assert scored[0]["p"] is None and (scored[-1]["p"], scored[-1]["rank"]) == (approx(step["p_model"], rel=1e-4), 1)


def test_compare_marks_loops():
    rows = as_json("compare", "bigram", "the")["rows"]
    assert len(rows) == 15 and [row["looped"] for row in rows[:3]] == [True] * 3
    assert rows[4]["text"] == as_json("generate", "bigram", "the", "--temperature", 0.7, "--seed", 2)["text"]


def test_a_study_as_csv_and_beside_another_model():
    rows = list(csv.DictReader(io.StringIO(llmlab("study", "ablation", "--beside", "tiny-wide", "--csv")[1])))
    assert [row["model"] for row in rows] == ["tiny"] * 5 + ["tiny-wide"] * 5
    assert [int(row["correct"]) for row in rows[:5]] == [row["correct"] for row in as_json("study", "ablation")["rows"]]


def test_a_spreadsheet_gets_no_formulas():
    rows = [{"text": text, "n": -1.5} for text in ("=1+1", " @x", "\t=1", "-2")]
    assert to_csv(rows).splitlines()[1:] == ["'=1+1,-1.5", "' @x,-1.5", "→=1,-1.5", "'-2,-1.5"]


def test_info_and_models():
    expected = {"parameters": 21_920, "layers": 2, "heads": 2, "context": 96, "vocabulary": 36}
    assert expected.items() <= as_json("info", "tiny").items()
    assert expected.items() <= as_json("models")["models"][0].items()


@pytest.mark.parametrize(
    "line",
    [
        "probs --logits coffee=2,tea=1,water=0.1 --temperature 0.5 --top-k 2 --draws 100",
        "generate tiny dew --max-tokens 3 --top 2 --attention",
        "compare tiny rain --seeds 2 --setting extract --setting temperature=2",
        "heads tiny rain",
        "lens tiny rain --top 2",
        "score bigram the,coffee,is,strong",
        "study ablation",
        "info tiny",
        "models",
    ],
    ids=lambda line: line.split()[0],
)
def test_what_a_person_sees(line, snapshot):
    assert llmlab(*line.split())[1] == snapshot


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_examples(name):
    status, out, _ = llmlab(name, "--help")
    assert status == 0 and f"examples:\n  llmlab {name}" in out


def test_version():
    assert llmlab("--version")[:2] == (0, "llmlab 0.1.0\n")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["generate", "tiny", ""], "empty"),
        (["generate", "tiny"], "Give a text"),
        (["generate", "tiny", "x" * 100], "96"),
        (["generate", "tiny", "[/]\x1b[2J"], r"'\x1b'"),
        (["generate", RANDOM, "bad \udcff"], "not valid UTF-8"),
        (["generate", "\x1b[2Jnone", "hi"], r"\x1b[2Jnone"),
        (["generate", "x" * 5000, "hi"], "no model"),
        (["generate", "tiny", "hi", "--off", "L9H9"], "L0H0 to L1H1"),
        (["generate", "bigram", "zebra"], "'zebra'"),
        (["generate", "bigram", "the", "--off", "0.0"], "no heads"),
        (["generate", "tiny", "hi", "--top-p", "2"], "from 0 to 1"),
        (["generate", "tiny", "hi", "--temperature", "-1"], "from 0 to 100"),
        (["generate", "tiny", "hi", "--temperature", "hot"], "'hot'"),
        (["generate", "tiny", "--prompt-file", "none.txt"], "none.txt"),
        (["probs", "--logits", "1,nan"], "NaN"),
        (["probs", "--probs", "0.5,-0.5"], "not negative"),
        (["probs"], "--logits"),
        (["lens", "bigram", "the"], "no layers"),
        (["score", "tiny", "a"], "at least two"),
        (["study", "nothing"], "question-share"),
        (["train", "none.csv", "--out", "x"], "none.csv"),
        (["train", CORPORA / "english.txt", "--out", CORPORA / "english.txt/x"], "Cannot"),
        (["train", "--out", "x", "--resume"], "no model to resume"),
        (["dance"], "invalid choice"),
        (["generate", "tiny", "hi", "--force", "1:5", "--force", "1:6"], "Step 1 is forced to two tokens"),
        (["lens", "tiny", "hi", "--target", "a", "--target", "b"], "given twice"),
        (["lens", RANDOM, "hi", "--after", "\udcff"], "not valid UTF-8"),
        (["lens", RANDOM, "hi", "--target", "\udcff"], "not valid UTF-8"),
        (["lens", RANDOM, "hi", "--target", ""], "not one token"),
        (["study", "ablation", "--beside", "tiny", "--beside", "tiny-ru"], "given twice"),
        (["generate", "tiny", "--prompt-json", "hi"], "JSON string"),
        (["generate", RANDOM, "hi", "--date", "today"], "not a date"),
    ],
    ids=range(32),
)
def test_a_mistake_is_one_line_and_status_2(words, cause):
    status, _, error = llmlab(*words)
    assert status == 2 and cause in error and error[:-1].isprintable()


def test_a_models_escape_character_is_printed_as_text():
    (escape,) = load(RANDOM).encode("\x1b")
    assert llmlab("generate", RANDOM, "hi", "--force", f"0:{escape}", "--max-tokens", 1)[1] == "\\x1b\n"


def test_the_commands_import_neither_textual_nor_what_only_real_models_need():
    script = (
        "import sys; from llmlab.tui.commands.main import main\n"
        "main(['generate', 'tiny', 'rain']); main(['study', 'ablation']); main(['train', '--out', 'x'])\n"
        "assert not {'textual', 'tokenizers', 'huggingface_hub', 'jinja2', 'numba', 'torch'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@settings(max_examples=8)
@given(st.text("ab '\"$`\\\n\x1b!-я;", min_size=1, max_size=8), samplers, seeds, st.booleans())
@example("-", Sampler(frequency_penalty=-1e-5), 1, False)
@example("--json", Sampler(), 1, True)
@example("$(touch x)\n'", Sampler(), 1, True)
@example("--", Sampler(), 1, False)
@example("one\r\ntwo\0\u200b\U000e0001\n", Sampler(), 1, False)
def test_the_command_for_an_experiment_reproduces_it_in_a_real_shell(prompt, sampler, seed, switch):
    fields = {"off": "0.1,1.3", "ablate": "mean", "forced": {2: 70}, "max_tokens": 6, "chat": switch, "bos": True}
    experiment = Experiment(load(RANDOM), prompt, sampler, seed, **fields)
    command = command_for(experiment).adding("--json").text()
    result = json.loads(subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout)
    assert command.isprintable() and result["experiment"] == experiment.to_dict()
    assert tuple(step["id"] for step in result["steps"]) == generate(experiment).ids


def test_the_prompt_may_come_after_a_flag():
    assert as_json("generate", "tiny", "--seed", 3, "rain") == as_json("generate", "tiny", "rain", "--seed", 3)


def test_flags_that_list_things_add_up():
    repeated = ("--off", "L0H0", "--off", "L1H1", "--force", "0:1", "--force", "1:22")
    experiment = as_json("generate", "tiny", "rain", *repeated)["experiment"]
    assert (experiment["off"], experiment["forced"]) == (["L0H0", "L1H1"], [[0, 1], [1, 22]])
    twice = ("--logits", "0", "--logits", "0", "--history", "0", "--history", "0", "--frequency-penalty", math.log(2))
    assert as_json("probs", *twice)["probs"] == approx([0.2, 0.8])


@pytest.mark.parametrize("command", ["lens", "heads"])
@pytest.mark.parametrize("after", [[" is"], [" i", "s"]])
def test_the_answer_so_far_is_cut_into_tokens_with_the_prompt(command, after):
    flags = [word for piece in after for word in ("--after", piece)]
    whole = as_json(command, PIECES, "the tea is", "--target", " the")
    parted = as_json(command, PIECES, "the tea", *flags, "--target", " the")
    assert (parted["prompt"], parted["settings"]["after"]) == ("the tea", " is")
    assert parted | {"prompt": "the tea is", "settings": whole["settings"]} == whole
    p = whole["layers"][-1]["p_target"] if command == "lens" else math.exp(whole["baseline"])
    assert p == approx(0.001847, abs=1e-6)


@pytest.mark.parametrize("target", ["a", " a", "\n", "</s>"])
def test_a_target_is_the_token_that_is_spelt_exactly_so(target):
    assert as_json("lens", PIECES, "the tea is", "--target", target)["target"] == target


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("llmlab info tiny > /dev/full", "No space left"),
        ("llmlab info tiny >&-", "closed"),
        ("mkdir gone; cd gone; rmdir ../gone; llmlab train x.csv --out y", "x.csv"),
    ],
)
def test_what_the_system_refuses_is_one_line(script, cause):
    result = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and cause in result.stderr
