"""The loop that writes: predict, choose, append, and again. It serves one experiment or a batch of them."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace

from ..arrays import Floats
from ..models.prediction import Prediction
from ..sampling.chain import SamplerTrace, sample
from ..work import Work
from .draft import Draft
from .experiment import Experiment
from .run import Run, Step

# Gives the next token's logits for some of the drafts, or for none while prompts are still being read.
Predict = Callable[[Sequence[Draft]], Work[Mapping[Draft, Floats]]]
Choose = Callable[[Draft, Floats], int]


def writing(drafts: Sequence[Draft], predict: Predict, choose: Choose) -> Generator[float | None, None, None]:
    """Write all drafts to their ends. Yields None after each round of tokens, and a long pass's progress between."""
    while unfinished := [draft for draft in drafts if draft.stop is None]:
        for draft, logits in (yield from predict(unfinished)).items():
            drawn = choose(draft, logits)
            draft.append(draft.forced.get(len(draft.ids), drawn))
        yield None


def generate(experiment: Experiment) -> Run:
    """Carry out an experiment."""
    return deque(stream(experiment), maxlen=1)[0]


def generating(experiment: Experiment) -> Work[Run]:
    for run in stream(experiment):
        yield len(run.steps) / experiment.limit
    return run


def stream(experiment: Experiment) -> Iterator[Run]:
    """The run so far, after every token. To cancel it, stop iterating."""
    model, prompt = experiment.model, experiment.encoded.ids
    experiment.check_edits_can_act()
    draft = Draft(experiment, prompt)
    decode = model.stream_decoder(prompt)
    prediction: Prediction
    trace: SamplerTrace

    def predict(_: Sequence[Draft]) -> Work[dict[Draft, Floats]]:
        nonlocal prediction
        prediction = yield from model.predicting(draft.context)
        return {draft: prediction.logits}

    def choose(_: Draft, logits: Floats) -> int:
        nonlocal trace
        trace = sample(logits, experiment.sampler, draft.sampling_state(len(draft.ids)))
        return trace.drawn

    run = Run(experiment)
    for progress in writing([draft], predict, choose):
        if progress is not None:
            yield replace(run, progress=progress)
            continue
        text = decode(draft.ids[-1])
        if draft.stop:  # the bytes of an unfinished character will get no other chance
            text = model.decode(tuple(draft.ids), prompt)[len(run.text) :]
            draft.check_edits_acted()
        run = Run(experiment, (*run.steps, Step.last_of(draft, text, prediction, trace)), draft.stop)
        yield run
