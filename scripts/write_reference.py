"""Write the pages of docs/reference that come from the code. A test fails when one of them is stale."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from typer.main import get_command

from earmark.cli.main import app
from earmark.engine.resources.metrics import REGISTRY
from earmark.server.app import create_app
from earmark.settings import Limits, Settings
from earmark_pipelines.factual.relations import built_in

Schema = dict[str, Any]
ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs/reference"
NOTICE = "<!-- Written by scripts/write_reference.py. Change the code, and run that again. -->"
BOUNDS = {
    "minimum": "from {}",
    "exclusiveMinimum": "over {}",
    "maximum": "up to {}",
    "exclusiveMaximum": "under {}",
    "minLength": "{} or more characters",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} items",
}
NO_REAL_BOUND = 10**6  # from here on, a bound only keeps arithmetic safe
SHARED_OPTIONS = ("--data-dir", "--config", "--url", "--json")
DESCRIBED_ELSEWHERE = ("relations", "tenants")  # tables whose names are the user's own


def pages() -> dict[str, str]:
    api = Api(create_app(lambda: None, Limits()).openapi())
    blocks = {
        "routes.md": list(api.routes()),
        "events.md": list(api.events()),
        "shapes.md": list(api.shapes()),  # after those two, which find the shapes
        "commands.md": commands(),
        "settings.md": settings(),
        "relations.md": relations(),
        "metrics.md": metrics(),
    }
    return {name: "\n\n".join(filter(None, [NOTICE, *page])) + "\n" for name, page in blocks.items()}


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A column with nothing in it is left out."""

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"

    columns = [column for column in zip(headings, *rows, strict=True) if "".join(column[1:]).strip()]
    lines = [line(cells) for cells in zip(*columns, strict=True)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]]) if lines else ""


def literal(value: object) -> str:
    return f"`{json.dumps(value)}`"


class Types:
    """Describes JSON schemas, and notes each named shape that it links to."""

    def __init__(self, definitions: dict[str, Schema]) -> None:
        self.definitions = definitions
        self.linked: dict[str, Schema] = {}

    def target(self, schema: Schema) -> Schema:
        return self.definitions[schema["$ref"].rpartition("/")[2]]

    def name(self, schema: Schema) -> str:
        if "$ref" in schema:
            shape = self.target(schema)
            self.linked.setdefault(shape["title"], shape)
            return f"[{shape['title']}](shapes.md#{shape['title'].lower()})"
        if "anyOf" in schema:
            return " or ".join(map(self.name, schema["anyOf"]))
        if "enum" in schema or "const" in schema:
            return " or ".join(map(literal, schema.get("enum") or [schema["const"]]))
        kind = {"date-time": "time", "date": "date", "uri": "URL"}.get(schema.get("format"), schema.get("type", "any"))
        if kind == "array":
            kind = f"list of {self.name(schema['items'])}"
        given = (key for key in BOUNDS if abs(schema.get(key, NO_REAL_BOUND)) < NO_REAL_BOUND)
        bounds = [BOUNDS[key].format(f"{schema[key]:,g}") for key in given]
        return f"{kind} ({', '.join(bounds)})" if bounds and kind != "URL" else kind

    def fields(self, shape: Schema) -> str:
        fields = shape.get("properties", {})
        rows = [[f"`{name}`", self.name(field), field.get("description", "")] for name, field in fields.items()]
        if shape.get("additionalProperties") is not False:  # a reply, which has every field
            return table(["Field", "Type", "Note"], rows)
        for row, (name, field) in zip(rows, fields.items(), strict=True):
            default = "" if field.get("default") is None else literal(field["default"])
            row[1] = row[1].removesuffix(" or null")  # it may be left out, but not every route takes a null
            row.insert(2, "required" if name in shape.get("required", ()) else default)
        return table(["Field", "Type", "Default", "Note"], rows)


class Api:
    def __init__(self, openapi: Schema) -> None:
        self.paths = openapi["paths"]
        self.types = Types(openapi["components"]["schemas"])

    def routes(self) -> Iterator[str]:
        yield "# Routes"
        yield '```sh\ncurl localhost:8570/v1/profile -H "Authorization: Bearer $KEY" -d \'{"caller": "ada"}\'\n```'
        yield (
            "Each table gives the fields of a request's JSON body. A field that is not required may be left out. "
            "`/v1/changes`, and the routes under `/v1/admin` and `/v1/keys`, need an admin key. "
            "[The protocol](protocol.md) has the rules that all routes share, and the WebSockets `/v1/live` and "
            "`/v1/follow`."
        )
        for path, methods in self.paths.items():
            if not path.startswith("/v1/inspector"):  # the page's own, which may change
                for method, route in methods.items():
                    yield from self._route(f"{method.upper()} {path}", route)

    def _route(self, title: str, route: Schema) -> Iterator[str]:
        yield f"## {title}"
        yield route["description"]
        if "requestBody" in route:
            body = route["requestBody"]["content"]["application/json"]["schema"]
            yield self.types.fields(self.types.target(body.get("anyOf", [body])[0]))
        reply = route["responses"]["200"].get("content", {}).get("application/json", {}).get("schema", {})
        if "$ref" in reply:
            yield f"It answers with {self.types.name(reply)}."

    def events(self) -> Iterator[str]:
        yield "# Events"
        yield '```json\n{"type": "transcript", "speaker": "caller", "text": "I live in Leeds.", "final": true}\n```'
        yield "These are the live socket's text frames. [The protocol](protocol.md#a-live-call) says what each means."
        for union, heading in {"HostEvent": "You send", "SidecarEvent": "You receive"}.items():
            yield f"## {heading}"
            for event in map(self.types.target, self.types.definitions[union]["anyOf"]):
                fields = dict(event["properties"])
                kind = fields.pop("type")
                yield "### " + ", ".join(f"`{name}`" for name in kind.get("enum") or [kind["const"]])
                yield self.types.fields(event | {"properties": fields}) or "It has no other fields."

    def shapes(self) -> Iterator[str]:
        yield "# Shapes"
        yield "These are the objects in [routes](routes.md) and [events](events.md). A reply may gain fields."
        tables: dict[str, str] = {}
        while waiting := [name for name in self.types.linked if name not in tables]:  # a table may link to more
            tables |= {name: self.types.fields(self.types.linked[name]) for name in waiting}
        for name in sorted(tables):
            yield from (f"## {name}", self.types.linked[name].get("description", ""), tables[name])


def command_tree(command: Any = None, name: str = "earmark") -> dict[str, Any]:
    """Every command and group, by the words that are typed for it."""
    command = command or get_command(app)
    found = {name: command}
    for word, child in sorted(getattr(command, "commands", {}).items()):
        found |= command_tree(child, f"{name} {word}")
    return found


def commands() -> Iterator[str]:
    yield "# Commands"
    yield '```sh\nearmark recall --caller ada "Where do I live?" --json\n```'
    yield "Many commands share these options. `--help` works on all, and `earmark --version` prints the version."
    tree = {name: command for name, command in command_tree().items() if not hasattr(command, "commands")}
    shared = {
        option.opts[0]: option.help for option in tree["earmark recall"].params if option.opts[0] in SHARED_OPTIONS
    }
    yield table(["Option", "Meaning"], ([f"`{flag}`", meaning] for flag, meaning in shared.items()))
    for name, command in tree.items():
        visible = [option for option in command.params if not getattr(option, "hidden", False)]
        usual = [option for option in visible if option.help and shared.get(option.opts[0]) == option.help]
        yield from (f"## {name}", command.help)
        yield table(["Argument", "Default", "Meaning"], (_option(each) for each in visible if each not in usual))
        yield f"It takes {', '.join(f'`{option.opts[0]}`' for option in usual)}." if usual else ""


def _option(option: Any) -> list[str]:
    names = [*option.opts, *option.secondary_opts] if option.param_type_name == "option" else [option.name.upper()]
    default = "" if option.default in (None, False, [], ()) else f"`{option.default}`"
    if isinstance(option.show_default, str):
        default = option.show_default
    choices = ", ".join(f"`{choice}`" for choice in option.type_descriptor.choices or ())
    notes = (option.help, choices and f"One of {choices}.", option.envvar and f"Or set `{option.envvar}`.")
    meaning = " ".join(filter(None, notes))
    return [", ".join(f"`{name}`" for name in names), "required" if option.required else default, meaning]


def setting_notes() -> dict[str, tuple[str, str]]:
    """By dotted name, each setting's example and comment in configs/earmark.toml."""
    notes, section, above = {}, "", ""
    for line in (ROOT / "configs/earmark.toml").read_text("utf-8").splitlines():
        if heading := re.match(r"(?:## )?\[([\w.]+)\]", line):
            section = f"{heading[1]}."
        elif setting := re.fullmatch(r"##? (\w+) = (.*?)(?:  +# (.*))?", line):
            notes[section + setting[1]] = (setting[2], setting[3] or above)
        above = f"{above} {line[3:]}" if line.startswith("## ") and not (heading or setting) else ""
    return notes


def settings() -> Iterator[str]:
    yield "# Settings"
    yield "```sh\nEARMARK_SPEECH__LANES=2 earmark serve --config configs/earmark.toml --port 9000\n```"
    yield (
        "A flag beats the environment, which beats the file that `--config` or `EARMARK_CONFIG` names. "
        "[`earmark.toml`](../../configs/earmark.toml) is one to start from. In a variable, lists and tables are JSON. "
        "You can add [relations](../memory/facts.md#your-own-relations), and give a tenant its own `identity`, "
        "`redaction`, `noise`, `retention` and `relations`, as in `[tenants.clinic.identity]`."
    )
    schema, notes = Settings.model_json_schema(), setting_notes()
    types = Types(schema["$defs"])

    def rows(fields: dict[str, Schema], prefix: str = "") -> Iterator[list[str]]:
        for name, field in fields.items():
            example, note = notes[prefix + name]
            default = f"`{example}`" if "default" not in field else literal(field["default"]).replace("`null`", "")
            yield [f"`{name}`", types.name(field).removesuffix(" or null"), default, note]

    headings = ["Setting", "Type", "Default", "Note"]
    fields = {name: field for name, field in schema["properties"].items() if name not in DESCRIBED_ELSEWHERE}
    yield table(headings, rows({name: field for name, field in fields.items() if "$ref" not in field}))
    for name, section in sorted((name, types.target(field)) for name, field in fields.items() if "$ref" in field):
        yield from (f"## {name}", section.get("description", ""))
        yield table(headings, rows(section["properties"], f"{name}."))


def relations() -> Iterator[str]:
    yield "# Relations"
    yield "These are the built-in kinds of [fact](../memory/facts.md). Use their names when you import facts."
    rows = (
        [f"`{each.name}`", each.schema, "many" if each.many else "one", "yes" if each.critical else "", each.text]
        for each in built_in().values()
    )
    yield table(["Relation", "Group", "Values at a time", "Critical", "In a primer"], rows)
    yield "## Critical values"
    yield "A value with one of these words is critical, though its relation is not."
    critical = (
        [f"`{each.name}`", ", ".join(each.critical_words)] for each in built_in().values() if each.critical_words
    )
    yield table(["Relation", "Words"], critical)


def metrics() -> Iterator[str]:
    yield "# Metrics"
    yield (
        "`GET /metrics` gives these, and the standard `process_*`. "
        "[Operations](operations.md#metrics-labels) lists the labels' values."
    )
    rows = []
    for collector in REGISTRY._collector_to_names:  # a metric that has no samples yet tells its labels no other way
        for metric in collector.describe() if hasattr(collector, "describe") else ():
            name = f"{metric.name}_total" if metric.type == "counter" else metric.name
            labels = ", ".join(f"`{label}`" for label in collector._labelnames)
            rows.append([f"`{name}`", metric.type, labels, metric.documentation])
    yield table(["Metric", "Type", "Labels", "Meaning"], sorted(rows))


if __name__ == "__main__":
    for file_name, text in pages().items():
        (REFERENCE / file_name).write_text(text, "utf-8")
