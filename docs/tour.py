"""The README's animated picture, made by pressing keys in the real app."""

import re
from html import escape

from tests.support.app import using

SIZE, SECONDS, CAPTION_HEIGHT = (100, 28), 3, 44
STEPS = (  # keys, caption
    ("", "The Lab: the text, the attention, and the odds of each character"),
    ("r", "r draws again. The odds stay, and the answer changes"),
    ("T T T T", "T adds heat, and unlikely characters get a chance"),
    ("t t t t 2", "2 switches a head off, and the answer falls apart"),
    ("0 I h h", "Inside follows one token through the model, number by number"),
    ("]", "Trace finds where an answer is decided"),
    ("enter", "Enter tries that patch in the Lab"),
    ("u @Branches T T T / r u s t enter j", "Branches lists all that it could say, and the token that decides"),
    ("t t t @Lab M @ 1 0 0 enter j", "A second model shows what training, tuning or quantising changed"),
)


async def tour():
    frames = []
    async with using(size=SIZE) as user:
        for keys, _ in STEPS:
            await user.press(keys)
            frames.append(user.picture.replace("llmlab-", f"frame{len(frames)}-"))
    width, height = map(float, re.search(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', frames[0]).groups())
    groups = [
        f'<g class="step" style="animation-delay: {index * SECONDS}s">'
        + frame.replace("<svg ", f'<svg y="{CAPTION_HEIGHT}" height="{height}" ', 1)
        + f'<text x="12" y="29" class="caption">{escape(caption)}</text></g>'
        for index, (frame, (_, caption)) in enumerate(zip(frames, STEPS, strict=True))
    ]
    style = (
        f".step {{ opacity: 0; animation: show {len(STEPS) * SECONDS}s step-end infinite }}"
        f"@keyframes show {{ 0% {{ opacity: 1 }} {100 / len(STEPS):.3f}% {{ opacity: 0 }} }}"
        ".caption { font: 22px sans-serif; fill: #ffd75f }"
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height + CAPTION_HEIGHT}" role="img">'
        f'<style>{style}</style><rect width="100%" height="100%" fill="#303030"/>{"".join(groups)}</svg>\n'
    )
