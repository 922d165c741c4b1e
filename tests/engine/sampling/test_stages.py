import numpy as np
import pytest
from pytest import approx

from llmlab.engine import PRESETS, BadLogitsError, LabError, Sampler, sample
from llmlab.engine.arrays import softmax
from llmlab.engine.sampling import stages
from llmlab.engine.sampling.bench import halfway_temperature, parse_scores
from llmlab.engine.sampling.chain import SamplingState, many_draws
from llmlab.engine.sampling.draw import draw, mulberry32, tally, uniform
from llmlab.engine.sampling.settings import parse_sampler

COUNTS = np.log([5, 5, 3, 3, 2, 2, 2, 1, 1])
FIVE = np.log([0.5, 0.25, 0.15, 0.07, 0.03])


def final(logits, dtype=float, **settings):
    return sample(np.array(logits, dtype), Sampler(**settings)).p_final.tolist()


def survivors(logits, **settings):
    return np.flatnonzero(final(logits, **settings)).tolist()


@pytest.mark.parametrize(
    ("logits", "expected"),
    [
        ([2, 1, 0.1], [0.659, 0.242, 0.099]),
        ([102, 101, 100.1], [0.659, 0.242, 0.099]),
        ([1000, 999], [0.731, 0.269]),
        ([-3, 0, 3], [0.002, 0.047, 0.950]),
    ],
)
def test_softmax_depends_on_differences_alone(logits, expected):
    assert final(logits) == approx(expected, abs=5e-4)


@pytest.mark.parametrize(
    ("temperature", "expected"),
    [(0.2, [0.993, 0.007, 0]), (0.5, [0.864, 0.117, 0.019]), (2, [0.502, 0.304, 0.194]), (5, [0.4, 0.327, 0.273])],
)
def test_temperature_sharpens_and_flattens(temperature, expected):
    assert final([2, 1, 0.1], temperature=temperature) == approx(expected, abs=5e-4)


@pytest.mark.parametrize(("temperature", "ends"), [(0.5, [0.30, 0.01]), (1, [0.21, 0.04]), (2, [0.16, 0.07])])
def test_temperature_on_counts(temperature, ends):
    assert final(COUNTS, temperature=temperature)[::8] == approx(ends, abs=5e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("temperature", [1e-40, 1e-300])
def test_a_vanishing_temperature_is_greedy_without_a_warning(dtype, temperature):
    assert final([30, 29, -5], dtype, temperature=temperature) == [1, 0, 0]


@pytest.mark.parametrize("temperature", [0, -1])
def test_the_temperature_function_refuses_zero_and_below(temperature):
    with pytest.raises(LabError):
        stages.temperature(FIVE, temperature)


@pytest.mark.parametrize("settings", [{"temperature": 0}, {"top_k": 1}])
def test_the_lowest_id_wins_among_equals_whatever_the_seed(settings):
    logits = np.array([1.0, 5, 5, 0])
    assert {sample(logits, Sampler(**settings), SamplingState(seed)).drawn for seed in range(50)} == {1}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"top_k": 2}, [0.67, 0.33, 0, 0, 0]),
        ({"top_p": 0.8}, [0.56, 0.28, 0.17, 0, 0]),
        ({"top_p": 0.9}, [0.56, 0.28, 0.17, 0, 0]),
        ({"top_p": 0.4}, [1, 0, 0, 0, 0]),
        ({"min_p": 0.3}, [0.56, 0.28, 0.17, 0, 0]),
        ({"top_k": 5}, [0.5, 0.25, 0.15, 0.07, 0.03]),
        ({"top_k": 99}, [0.5, 0.25, 0.15, 0.07, 0.03]),
    ],
)
def test_cuts_renormalise(settings, expected, dtype):
    assert final(FIVE, dtype, **settings) == approx(expected, abs=5e-3)


def test_top_p_stops_where_the_sum_is_reached_and_keeps_at_least_one():
    logits = np.log([0.5, 0.25, 0.125, 0.125])
    assert [survivors(logits, top_p=p) for p in (0.75, 0, 0.8)] == [[0, 1], [0], [0, 1, 2]]


def test_the_order_of_the_stages_matters():
    logits = np.log([0.5, 0.3, 0.2])
    assert final(logits, temperature=0.5, top_p=0.6) == [1, 0, 0]
    assert final(logits, temperature=0.5, top_p=0.6, order="llama.cpp") == approx([0.735, 0.265, 0], abs=5e-4)


@pytest.mark.parametrize(
    ("order", "names"),
    [
        ("transformers", "temperature top-n-sigma top-k top-p min-p typical XTC"),
        ("llama.cpp", "top-n-sigma top-k typical top-p min-p XTC temperature"),
    ],
)
def test_every_stage_is_kept_in_its_order(order, names):
    sampler = Sampler(0.9, 4, 0.99, 0.01, 0.99, 3, 1.1, 0.1, 0.1, 0.1, 0.5, order=order)
    assert " ".join(sample(FIVE, sampler).stages) == f"model repeat frequency presence DRY {names}"


def test_typical_can_cut_the_leader_and_keeps_equals():
    # The entropy is 1.33; the surprises are 0.92 for the leader and 1.61 for each of the others.
    assert survivors(np.log([0.4, 0.2, 0.2, 0.2]), typical_p=0.3) == [1, 2, 3]


def test_top_n_sigma_goes_by_the_finite_logits():
    assert survivors([4, 3, 0, 1, -np.inf], top_n_sigma=1.75) == [0, 1]


def test_the_repeat_penalty_acts_once_for_each_id():
    assert stages.repeat_penalty(np.array([-1, -1.5]), [0, 0], 2).tolist() == [-2, -1.5]
    assert stages.repeat_penalty(np.array([3.0, 1]), [0], 2).tolist() == [1.5, 1]


def test_frequency_counts_each_time_and_presence_once():
    assert stages.count_penalty(np.zeros(3), [0, 0, 1], 0.5, 0.25).tolist() == [-1.25, -0.75, 0]


@pytest.mark.parametrize(
    ("settings", "penalised"), [({}, [0, 1, 2]), ({"penalty_scope": "answer"}, [1, 2]), ({"penalty_window": 1}, [2])]
)
def test_penalties_see_their_window_and_scope(settings, penalised):
    trace = sample(np.zeros(4), Sampler(presence_penalty=1, **settings), SamplingState(1, (0,), (1, 2)))
    assert np.flatnonzero(trace.final_logits).tolist() == penalised


@pytest.mark.parametrize(
    ("history", "losses"),
    [
        ("abcab", {"c": 0.8}),
        ("abcdabc", {"d": 0.8 * 1.75}),
        ("abca", {}),
        ("a:cda:c", {}),
        ("a" * 500, {"a": 0.8 * 1.75**62}),
    ],
)
def test_dry_penalises_prolonging_a_repeat(history, losses):
    result = stages.dry(np.zeros(128, np.float32), list(history.encode()), 0.8, lambda token: chr(token) == ":")
    assert {chr(token): -result[token] for token in np.flatnonzero(result)} == approx(losses)


def test_xtc_keeps_the_least_likely_of_the_likely():
    assert survivors(np.log([0.5, 0.3, 0.15, 0.05]), xtc=1) == [2, 3]


def test_xtc_tosses_its_coin_for_each_of_many_draws():
    chances, counts = many_draws(np.log([0.5, 0.3, 0.15, 0.05]), Sampler(xtc=0.5), SamplingState(), 20_000)
    assert chances == approx([0.25, 0.15, 0.45, 0.15]) and counts / 20_000 == approx(chances, abs=0.01)


def test_xtc_acts_as_often_as_its_knob_says():
    acted = [sample(FIVE, Sampler(xtc=0.3), SamplingState(seed)).cut_by(0) == "XTC" for seed in range(2000)]
    assert np.mean(acted) == approx(0.3, abs=0.03)


@pytest.mark.parametrize(("logits", "named"), [([1, np.nan], "NaN"), ([1, np.inf], "inf"), ([-np.inf] * 2, "finite")])
def test_impossible_logits_are_a_named_error(logits, named):
    with pytest.raises(BadLogitsError, match=named):
        final(logits, temperature=0)


def test_mulberry32_matches_javascript():
    expected = [0.6270739405881613, 0.002735721180215478, 0.5274470399599522]
    assert mulberry32(1, 3).tolist() == [uniform(1, step) for step in range(3)] == expected
    assert mulberry32(4294967295, 1)[0] == uniform(4294967295, 0) == 0.8964226141106337


def test_ten_thousand_draws():
    assert tally(COUNTS, mulberry32(1, 10_000)).tolist() == [2143, 2052, 1238, 1267, 828, 841, 788, 453, 390]


def test_a_draw_needs_a_sum_that_exceeds_its_number_and_never_takes_a_cut_token():
    logits = np.array([-np.inf, 0, 0, -np.inf])
    assert [draw(logits, u) for u in (0, 0.4999, 0.5, 1 - 2**-32)] == [1, 1, 2, 2]


def test_presets_suit_their_jobs():
    heat = [PRESETS[name].sampler.temperature for name in ("extract", "code", "chat", "brainstorm")]
    assert heat[0] == 0 and heat == sorted(heat)
    assert PRESETS["llama.cpp"].sampler == Sampler(0.8, 40, 0.95, 0.05, penalty_window=64, order="llama.cpp")


@pytest.mark.parametrize(
    "settings", [{"temperature": -1}, {"top_p": 1.5}, {"top_k": 2.5}, {"min_p": float("nan")}, {"order": "x"}]
)
def test_a_knob_out_of_range_is_refused(settings):
    with pytest.raises(LabError, match="must be"):
        Sampler(**settings)


def test_a_sampler_can_be_typed_as_it_is_shown():
    sampler = Sampler(0.123456789, 3, dry=0.8, penalty_scope="answer", order="llama.cpp")
    assert parse_sampler(str(sampler), Sampler()) == sampler


@pytest.mark.parametrize("text", ["2,1,0.1", "2, 1, 0.1", "2 1 0.1", "[2; 1; .1]", "a=2, b: 1, iced tea 0.1"])
def test_logits_can_be_typed_in_many_ways(text):
    assert parse_scores(text).logits.tolist() == [2, 1, 0.1]


@pytest.mark.parametrize("text", ["", "2,,1", "tea", "2,5; 1,5", "1e99,1", "nan,1"])
def test_doubtful_logits_are_refused(text):
    with pytest.raises(LabError):
        parse_scores(text)


def test_the_leader_falls_to_one_half():
    # With logits 1, 0, 0 the leader has one half where exp(1 / t) = 2.
    assert halfway_temperature(np.array([1.0, 0, 0])) == approx(1 / np.log(2))
    assert softmax(np.array([2, 1, 0.1]) / halfway_temperature(np.array([2, 1, 0.1])))[0] == approx(0.5)
    assert halfway_temperature(np.array([1.0, 0])) is halfway_temperature(np.zeros(3)) is None


def test_dry_never_penalises_a_token_that_breaks_a_match():
    colon = 2
    assert stages.dry(np.zeros(3), [0, 1, colon, 0, 1], 0.8, lambda token: token == colon).tolist() == [0, 0, 0]


def test_the_penalties_of_the_llama_cpp_preset_see_64_tokens():
    sampler = PRESETS["llama.cpp"].sampler.having(repeat_penalty=2)
    trace = sample(np.array([4.0, 4.0, 4.0]), sampler, SamplingState(prompt=(0, 1, *[2] * 63)))
    assert trace.stages["repeat"].tolist() == [4, 2, 2]
