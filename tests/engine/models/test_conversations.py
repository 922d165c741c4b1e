import json
from pathlib import Path

import pytest

from llmlab.engine import Experiment, LabError, Sampler, generate, load, score
from llmlab.engine.models import prediction_cache
from llmlab.engine.models.conversation import messages_in
from tests.support.chat import REFERENCES, TALK, chat_model
from tests.support.commands import as_json, llmlab
from tests.support.paths import CHECKPOINTS, SMOL


@pytest.mark.parametrize("case", REFERENCES["cases"])
def test_the_ids_are_those_of_transformers_and_each_turn_is_found_among_them(case):
    model = chat_model(case["model"], case["template"])
    experiment = Experiment(model, messages=case["messages"], switches=case["switches"])
    ids, expected = experiment.encoded.ids, [message["content"].strip() for message in case["messages"]]
    assert list(ids) == case["ids"]
    if case["template"] == "default system" and case["messages"][0]["role"] != "system":
        expected.insert(0, "Be kind.")
    assert [
        model.decode([ids[at] for at in turn.positions], ids).strip() for turn in experiment.encoded.turns
    ] == expected
    assert Experiment.from_dict(model, json.loads(json.dumps(experiment.to_dict()))) == experiment


def test_a_hidden_turn_gets_no_attention_and_its_words_no_longer_matter():
    model = chat_model()
    runs = [
        generate(Experiment(model, "and?", system=system, messages=TALK, hide="system,assistant1", max_tokens=1))
        for system in ("a", "b")
    ]
    assert (runs[0].steps[0].logits == runs[1].steps[0].logits).all()
    turns, weights = runs[0].experiment.encoded.turns, runs[0].steps[0].attention
    assert {turn.name: bool(weights[..., turn.positions].any()) for turn in turns} == {
        "system": False, "user1": True, "assistant1": False, "user2": True,
    }  # fmt: skip


def test_a_reply_computes_only_the_new_turn(monkeypatch):
    model = chat_model()
    first = Experiment(model, "hi", Sampler(temperature=0), chat=True, forced=enumerate(model.encode("the tea")))
    run, fed, forward = generate(first.having(max_tokens=len(first.forced))), [], prediction_cache.forward
    monkeypatch.setattr(
        prediction_cache, "forward", lambda net, new, *rest: fed.append(new.size) or forward(net, new, *rest)
    )
    second = first.replying(run.text, "and?").having(max_tokens=1)
    generate(second)
    assert sum(fed) == len(second.encoded.ids) - len(run.prompt_ids + run.ids) + 1


def test_the_flags_and_python_agree_and_a_prompt_is_the_last_turn():
    model = chat_model()
    Path("talk.json").write_text(json.dumps({"model": "any", "messages": TALK}))
    data = as_json("generate", "./model", "and?", "--messages", "talk.json", "--system", "be brief", "--max-tokens", 1)
    whole = [{"role": "system", "content": "be brief"}, *TALK, {"role": "user", "content": "and?"}]
    assert (
        tuple(data["prompt_ids"]) == Experiment(model, messages=whole).encoded.ids == score(model, messages=whole).ids
    )
    assert [turn["name"] for turn in data["turns"]] == ["system", "user1", "assistant1", "user2"]
    assert "assistant1" in llmlab("generate", "./model", "--messages", "talk.json", "--attention", "--max-tokens", 2)[1]
    assert as_json("score", "./model", "--messages", "talk.json")["settings"]["messages"] == TALK


@pytest.mark.parametrize(
    "text",
    [json.dumps(TALK, indent=2), "\n".join(map(json.dumps, TALK)) + "\n\n", json.dumps(TALK).replace("user", "User"),
     json.dumps([TALK[0] | {"content": [{"type": "text", "text": "hi"}]}, TALK[1]])],
)  # fmt: skip
def test_messages_are_read_as_people_save_them(text):
    assert [message._asdict() for message in messages_in(text)] == TALK


@pytest.mark.parametrize(
    ("text", "message"),
    [(json.dumps(TALK)[:-9], "not valid JSON"), ("[]", "no messages"), ("", "no messages"), ("7", "must be a list"),
     ('[{"role": "robot", "content": "a"}]', "Message 1: 'robot' is not a role"), ('["hi"]', "should look like"),
     ('[{"role": "user", "content": 3}]', "must be a text"), ('{"messages": [], "tools": [1]}', "Tools are not read")],
)  # fmt: skip
def test_a_damaged_messages_file_is_refused(text, message):
    Path("talk.json").write_text(text)
    status, _, error = llmlab("generate", CHECKPOINTS / "llama", "--messages", "talk.json")
    assert status == 2 and "talk.json" in error and message in error


def test_a_conversation_needs_a_template_and_a_switch_must_be_one_of_its_own():
    assert "has no chat template" in llmlab("generate", "tiny", "what is dew", "--system", "be brief")[2]
    with pytest.raises(LabError, match="no switch enable_thinkng"):
        Experiment(chat_model(), "hi", switches="enable_thinkng=false")


def test_a_bare_prompt_to_an_instruction_model_mentions_chat():
    words = ("generate", CHECKPOINTS / "llama", "hi", "--max-tokens", 1)
    assert ["--chat" in llmlab(*words, *flag)[2] for flag in ([], ["--chat"], ["--no-chat"])] == [True, False, False]


def test_a_penalty_that_holds_the_end_back_gets_a_hint():
    words = ("generate", "tiny", "what is dew", "--temperature", 0, "--repeat-penalty", 10, "--force")
    forced = ",".join(
        f"{step}:{token}" for step, token in enumerate(generate(Experiment(load("tiny"), "what is dew")).ids[:-1])
    )
    assert "held back the end" in llmlab(*words, forced)[2]
    assert "held back" not in llmlab(*words, forced, "--penalty-scope", "answer")[2]


@pytest.mark.hub
def test_a_real_models_own_system_prompt_is_a_turn():
    model = load(SMOL)
    prompt = Experiment(model, "Why?", messages=TALK).encoded
    texts = [model.decode([prompt.ids[at] for at in turn.positions]) for turn in prompt.turns]
    assert texts[0].startswith("You are a helpful") and texts[1:] == ["hi", "the tea", "Why?"]
