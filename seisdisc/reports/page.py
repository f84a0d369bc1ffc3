"""Self-contained HTML pages. Every value that a template prints is escaped."""

import base64
import io
import secrets
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from seisdisc.core.release import VERSION
from seisdisc.io.outputs import StrPath, atomic

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_page(path: StrPath, template: str, **values: Any) -> None:
    """Fill a template that extends ``base.html``. A script in it runs only with ``nonce="{{ nonce }}"``."""
    pieces = _template(template).generate(nonce=secrets.token_urlsafe(16), is_served=False, **values)
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as page:
        page.writelines(pieces)


def render_page(template: str, **values: Any) -> str:
    """Return a page for the loopback server, which fills in the nonce and sends its own policy."""
    page = _template(template).render(nonce="NONCE", is_served=True, **values)
    return page.encode(errors="replace").decode()


def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("seisdisc.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name, globals={"version": VERSION})


def figure_uri(figure: "Figure") -> str:
    """Return a figure as the source of an ``img``, in which no text of a user's can act as markup."""
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
