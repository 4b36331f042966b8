"""HTML and SVG elements in which every plain string is text, whatever characters it holds."""

import html
from collections.abc import Iterable
from typing import TypeAlias


class Markup(str):
    """Text that is already HTML, and is not escaped again."""


Content: TypeAlias = str | Iterable["Content"]


def markup(content: Content) -> Markup:
    """Strings and elements, nested to any depth, as one piece of HTML."""
    if isinstance(content, Markup):
        return content
    return Markup(
        html.escape(content) if isinstance(content, str) else "".join(map(markup, content))
    )


def tag(name: str, *content: Content, **attributes: object) -> Markup:
    """An element. `class_` gives class and `data_value` data-value; None gives no attribute."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{pairs}>" + ("" if name == "img" else f"{markup(content)}</{name}>"))
