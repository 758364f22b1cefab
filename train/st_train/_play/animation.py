"""Games as an animated GIF."""

import io
from typing import Any

from PIL import Image

from st_env import SchottenError
from st_env.render import image

MAX_FRAMES = 600
_LAST_FRAME_SECONDS = 4
_PALETTE_SAMPLES = 6


def gif(pictures: list[tuple[dict[str, Any], str]], seconds: float) -> bytes:
    """A frame for each position or view, with its caption. The end of each game stays longer."""
    if len(pictures) > MAX_FRAMES:
        raise SchottenError(
            f"a GIF has at most {MAX_FRAMES} frames, but this one needs {len(pictures)}: choose a --game"
        )

    def drawn(index: int) -> Image.Image:
        position, caption = pictures[index]
        return image(position, caption=caption)

    # With one palette for all frames nothing flickers, and only what changes is stored.
    last = len(pictures) - 1
    samples = {i: drawn(i) for i in {last * n // (_PALETTE_SAMPLES - 1) for n in range(_PALETTE_SAMPLES)}}
    width, height = samples[last].width, max(sample.height for sample in samples.values())
    sheet = Image.new("RGB", (width, height * len(samples)))
    for row, sample in enumerate(samples.values()):
        sheet.paste(sample, (0, row * height))
    palette = sheet.quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (
        (samples.get(i) or drawn(i)).quantize(palette=palette, dither=Image.Dither.NONE)
        for i in range(len(pictures))
    )
    durations = [
        1000 * (max(seconds, _LAST_FRAME_SECONDS) if position["outcome"] or i == last else seconds)
        for i, (position, _) in enumerate(pictures)
    ]
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return buffer.getvalue()
