"""Render self-contained HTML pages that display a raffle result and verify it in the browser.

`main.js` is the script's entry point, and `state.js` defines the state that the page renders.
"""

import base64
import hashlib
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from string import Template

from urnkit.raffle._documents import Document, parse_rules, serialize_receipt
from urnkit.raffle._formatting import escape_control_characters
from urnkit.raffle._rules import Pool
from urnkit.raffle._seeds import get_seed_warning

_IMPORT_PATTERN = re.compile(r'^import [^;]* from "(.*)";\n', re.MULTILINE)
_DIRECTION_MARK_PATTERN = re.compile(r"[\u202a-\u202e\u2066-\u2069]")
_CATEGORY_HEADINGS = {
    "winners": "Winners",
    "waitlist": "Waitlist",
    "skipped": "Skipped by the organiser",
    "replaced": "Replaced by the organiser",
}


def render_result_page(public_list: bytes, receipt: Document, reveal: bool) -> bytes:
    """Return the result page, which discloses nothing beyond `public_list` and `receipt`."""
    notices = [
        "Nothing here has been checked. For that, open this file in a browser with scripts, or in "
        'the page that the command "urnkit checker" writes.'
    ]
    if seed_warning := get_seed_warning(receipt["seed"]):
        notices.append(f"Note that {seed_warning}.")
    if receipt["skipped"] or receipt.get("replaced"):
        notices.append(
            "The organiser decided the forfeits below, and no page can check the reason."
        )
    lines = ['<noscript id="scriptless">', *_render_noscript_lines(receipt), "</noscript>"]
    for element_id, json_bytes in (("list", public_list), ("receipt", serialize_receipt(receipt))):
        # In JSON, "<" occurs only inside strings, where this escape sequence is equivalent.
        json_text = json_bytes.decode().replace("<", r"\u003c")
        lines.append(f'<script id="{element_id}" type="application/json">{json_text}</script>')
    title = parse_rules(receipt).title or "Draw result"
    page_type = "reveal" if reveal else "result"
    return _render_page(page_type, title, " ".join(notices), "\n".join(lines))


def render_checking_page() -> bytes:
    """Return the page without an embedded result. It prompts for the files to verify."""
    return _render_page("checker", "Check a draw", "Open this file in a browser with scripts.", "")


def _render_page(page_type: str, title: str, noscript_notice: str, content: str) -> bytes:
    style = _read_resource("page.css") + _read_resource("reveal.css")
    script = "".join(_bundle_modules("main.js", set())).replace(
        "CURRENT_STYLE_DIGEST", hashlib.sha256(style.encode()).hexdigest()
    )
    policy = (
        "default-src 'none'; img-src data:; "
        f"style-src {_compute_csp_hash(style)}; script-src {_compute_csp_hash(script)}"
    )
    html = Template(_read_resource("page.html")).substitute(
        page_type=page_type,
        title=_escape_text(title),
        noscript_notice=_escape_text(noscript_notice),
        content=content,
        style=style,
        script=script,
        policy=policy,
    )
    return html.encode()


def _read_resource(path: str) -> str:
    return files(__name__).joinpath(path).read_text(encoding="utf-8")


def _bundle_modules(path: str, visited_paths: set[str]) -> Iterator[str]:
    """Yield the source of the module at `path`, after that of its transitive imports.

    The modules are concatenated into one scope, so their top-level names must be unique.
    """
    if path not in visited_paths:
        visited_paths.add(path)
        source = _read_resource(path)
        for specifier in _IMPORT_PATTERN.findall(source):
            yield from _bundle_modules(posixpath.normpath(f"{path}/../{specifier}"), visited_paths)
        yield f"\n// ---- {path}\n" + _IMPORT_PATTERN.sub("", source).replace("\nexport ", "\n")


def _compute_csp_hash(source: str) -> str:
    """Return the Content-Security-Policy hash source that allows this inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _escape_verbatim(text: str) -> str:
    return escape(escape_control_characters(text), quote=False)


def _escape_text(text: str) -> str:
    return _escape_verbatim(_DIRECTION_MARK_PATTERN.sub("", text))


def _render_noscript_lines(receipt: Document) -> Iterator[str]:
    """Yield the result as static HTML. `static_lines.js` must generate the same lines."""
    yield f"<p>Seed<code>{_escape_verbatim(receipt['seed'])}</code></p>"
    yield f"<p>Digest of the list<code>{receipt['digest']}</code></p>"
    grouped_records = defaultdict(list)
    for category in _CATEGORY_HEADINGS:
        for record in receipt.get(category, ()):
            grouped_records[record.get("pool", ""), category].append(record)
    for pool in parse_rules(receipt).pools:
        yield f"<h2>{_escape_text(pool.name or _CATEGORY_HEADINGS['winners'])}</h2>"
        for category, heading in _CATEGORY_HEADINGS.items():
            if records := grouped_records.get((pool.name, category)):
                if category != "winners":
                    yield f"<h3>{heading}</h3>"
                yield f'<ol class="{category}">'
                yield from (_render_list_item(pool, category, record) for record in records)
                yield "</ol>"


def _render_list_item(pool: Pool, category: str, record: Document) -> str:
    place = record["place"]
    prize = pool.prizes[place - 1] if category == "winners" and place <= len(pool.prizes) else ""
    details = [f"Ticket {record['number']}"] if "number" in record else []
    if record.get("tier"):
        details.append(f"Tier: {record['tier']}")
    details.append(f"Entry {record['entry']}")
    return (
        f"<li><b>{place - pool.k if category == 'waitlist' else place}</b>"
        f'<div><bdi class="name">{_escape_text(record["name"])}</bdi>'
        f'<bdi class="prize">{_escape_text(prize)}</bdi>'
        f"<small>{_escape_text(' · '.join(details))}</small></div></li>"
    )
