"""Choosing a lesson, or a place in the one under way."""

from functools import partial

from ..lessons.format import bundled_lessons, read_lesson
from ..lessons.tutor import begin, end
from ..state.frontend import Option
from ..state.workbench import Workbench
from .chooser import Chooser


def lesson_chooser(workbench: Workbench) -> Chooser:
    options = []
    if tutor := workbench.tutor:
        go_to = partial(begin, workbench, tutor.lesson)
        options = [
            Option("this step again", partial(go_to, tutor.index), "puts the screens back"),
            Option("the next step", partial(go_to, tutor.index + 1)),
            Option("the step before", partial(go_to, max(tutor.index - 1, 0))),
            Option("leave the lesson", partial(end, workbench)),
        ]
    bundled = {number: read_lesson(path) for number, path in bundled_lessons().items()}
    if (own := workbench.own_lesson) and own not in bundled.values():
        options.append(Option(own.title, partial(begin, workbench, own), "the one that you opened", own.summary))
    for number, lesson in bundled.items():
        options.append(Option(f"{number:2}. {lesson.title}", partial(begin, workbench, lesson), detail=lesson.summary))
    return Chooser("Lessons", options)
