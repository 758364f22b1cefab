"""A position or view as SVG or as pixels. Both draw the same shapes."""

import functools
import html
from typing import TYPE_CHECKING, Any

from .._support import brief, whole_number
from ..errors import SchottenError
from ._scene import read_scene
from ._shapes import OUTLINE_WIDTH, Box, Layout, Polygon, Shape

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SCALE = 4
_OVERSAMPLING = 2  # Pillow smooths no edges, so draw larger and shrink.
_ANCHORS = {"start": "lm", "middle": "mm", "end": "rm"}


def _layout(position: dict[str, Any], caption: str) -> Layout:
    if not isinstance(caption, str):
        raise SchottenError(f"a caption is a text, not {brief(caption)}")
    return Layout(read_scene(position), "".join(c if c.isprintable() else " " for c in caption))


def svg(position: dict[str, Any], *, caption: str = "") -> str:
    """The table of a position or view as an SVG document, with `caption` underneath."""
    layout = _layout(position, caption)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{layout.width}" height="{layout.height}" '
        f'viewBox="0 0 {layout.width} {layout.height}" font-family="Helvetica, Arial, sans-serif" role="img">'
    )
    title = f"<title>{html.escape(f'{layout.scene.title}. {layout.scene.status}')}</title>"
    return "\n".join([head, title, *map(_element, layout.shapes), "</svg>"])


def _element(shape: Shape) -> str:
    if isinstance(shape, Box):
        stroke = f' stroke="{shape.outline}" stroke-width="{OUTLINE_WIDTH}"' if shape.outline else ""
        return (
            f'<rect x="{shape.x:g}" y="{shape.y:g}" width="{shape.width:g}" height="{shape.height:g}" '
            f'rx="{shape.radius:g}" fill="{shape.fill}"{stroke}/>'
        )
    if isinstance(shape, Polygon):
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
        return f'<polygon points="{points}" fill="{shape.fill}"/>'
    return (
        f'<text x="{shape.x:g}" y="{shape.y:g}" dy="0.35em" font-size="{shape.size}" '
        f'text-anchor="{shape.anchor}" fill="{shape.fill}">{html.escape(shape.words)}</text>'
    )


@functools.cache
def _font(size: int) -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(size)


def image(position: dict[str, Any], *, caption: str = "", scale: int = 1) -> "Image":
    """The same picture as `svg`, as a Pillow RGB image of 1 to 4 times the size.

    All positions of one game have one size.
    """
    from PIL import Image, ImageDraw

    zoom = whole_number(scale, "scale", 1, MAX_SCALE) * _OVERSAMPLING
    layout = _layout(position, caption)
    canvas = Image.new("RGB", (layout.width * zoom, layout.height * zoom))
    pen = ImageDraw.Draw(canvas)
    for shape in layout.shapes:
        if isinstance(shape, Box):
            corners = [zoom * x for x in (shape.x, shape.y, shape.x + shape.width, shape.y + shape.height)]
            pen.rounded_rectangle(
                corners, shape.radius * zoom, shape.fill, shape.outline, OUTLINE_WIDTH * zoom
            )
        elif isinstance(shape, Polygon):
            pen.polygon([(x * zoom, y * zoom) for x, y in shape.points], shape.fill)
        else:
            place = (shape.x * zoom, shape.y * zoom)
            pen.text(place, shape.words, shape.fill, _font(shape.size * zoom), _ANCHORS[shape.anchor])
    return canvas.reduce(_OVERSAMPLING)
