"""Fill an HTML template. Pages are single offline files, and every value is escaped."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from revealgym._support.files import write_atomically


def data_url(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_url"] = data_url
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    write_atomically(path, environment.get_template(template).render(**values))
