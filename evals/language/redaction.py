"""Measures redaction and directives on public data: recall on labelled spans, and changes to ordinary talk."""

import argparse
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from earmark_models.analyser import OnnxAnalyser
from earmark_models.cache import default_cache_dir
from earmark_models.embedding import DEFAULT_MODEL, OnnxEmbedder
from earmark_pipelines.factual import Extractor, load_relations
from earmark_pipelines.intake.intake import Intake
from earmark_pipelines.records import Turn
from earmark_pipelines.redaction import CATEGORIES, Line, Redactor

NOW = datetime(2026, 3, 10, tzinfo=UTC)
PRESIDIO_LABELS = {
    "CREDIT_CARD": "card",
    "IBAN_CODE": "iban",
    "US_SSN": "national_id",
    "US_DRIVER_LICENSE": "passport_or_licence",
    "PHONE_NUMBER": "phone",
    "EMAIL_ADDRESS": "email",
    "STREET_ADDRESS": "street_address",
    "ZIP_CODE": "street_address",
    "IP_ADDRESS": "ip_address",
}


def surviving_offsets(original: str, redacted: str) -> set[int]:
    """Where in the original the text between the placeholders came from."""
    pieces = re.split(r"\[[A-Z_]+\]", redacted)
    aligned = re.fullmatch("(?:.+?)".join(f"({re.escape(piece)})" for piece in pieces), original, re.DOTALL)
    if aligned is None:
        raise ValueError("Redaction changed text outside its placeholders.")
    return {at for group in range(1, len(pieces) + 1) for at in range(*aligned.span(group))}


def measure_presidio(data: Path, show: bool) -> None:
    total, removed, typed, numbers_removed = (Counter[str]() for _ in range(4))
    clean = clean_changed = 0
    for record in json.loads((data / "presidio" / "pii.json").read_text("utf-8")):
        written = record["full_text"]
        text = unicodedata.normalize("NFC", written)  # as redaction does
        (result,) = Redactor().redact([Line("caller", text)])
        survivors = surviving_offsets(text, result.text)
        spans = [span for span in record["spans"] if span["entity_type"] in PRESIDIO_LABELS]
        clean += not spans
        clean_changed += not spans and result.text != text
        if show and not spans and result.text != text:
            print(f"  changed: {text!r} -> {result.text!r}")
        for span in spans:
            category = PRESIDIO_LABELS[span["entity_type"]]
            edges = (
                len(unicodedata.normalize("NFC", written[: span[edge]])) for edge in ("start_position", "end_position")
            )
            left = [text[at] for at in range(*edges) if at in survivors]
            gone = not any(map(str.isalnum, left))
            total[category] += 1
            removed[category] += gone
            numbers_removed[category] += not any(map(str.isdigit, left)) and len(left) < len(span["entity_value"])
            typed[category] += gone and any(finding.category == category for finding in result.findings)
            if show and not gone:
                print(f"  missed {category}: {span['entity_value']!r} in {result.text!r}")
    print(f"{'presidio':22}spans  removed whole  and rightly typed  no digit left")
    for category in CATEGORIES:
        if count := total[category]:
            figures = (removed[category] / count, typed[category] / count, numbers_removed[category] / count)
            print(f"{category:22}{count:5}{figures[0]:15.3f}{figures[1]:19.3f}{figures[2]:15.3f}")
        else:
            print(f"{category:22}    0  not labelled")
    print(f"sentences with none of these labels that changed: {clean_changed} of {clean}\n")


def locomo(data: Path) -> Iterator[list[Line]]:
    for sample in json.loads((data / "locomo" / "locomo.json").read_text("utf-8")):
        chat = sample["conversation"]
        for key in filter(re.compile(r"session_\d+").fullmatch, chat):
            yield [Line("caller" if t["speaker"] == chat["speaker_a"] else "agent", t["text"]) for t in chat[key]]


def primock57(data: Path) -> Iterator[list[Line]]:
    for doctor in sorted((data / "primock57").glob("*_doctor.TextGrid")):
        patient = doctor.with_name(doctor.name.replace("doctor", "patient"))
        timed = [
            (float(start), Line("agent" if path is doctor else "caller", re.sub(r"<[^>]*>", "", text).strip()))
            for path in (doctor, patient)
            for start, text in re.findall(r'xmin = (\S+)\s+xmax = \S+\s+text = "(.+)"', path.read_text("utf-8"))
        ]
        yield [line for _, line in sorted(timed, key=lambda pair: pair[0]) if line.text]


def harper_valley(data: Path) -> Iterator[list[Line]]:
    for path in sorted((data / "harper_valley" / "transcript").glob("*.json")):
        yield [Line(part["speaker_role"], part["human_transcript"]) for part in json.loads(path.read_text("utf-8"))]


def measure_conversations(name: str, calls: Iterator[list[Line]], intake: Intake, show: bool) -> None:
    """Through intake, as a sidecar would store them."""
    counts, categories = Counter[str](), Counter[str]()
    for call in calls:
        turns = [
            Turn(
                id=str(at), call_id="", turn_id=str(at), position=at, said_at=NOW, speaker=line.speaker, text=line.text
            )
            for at, line in enumerate(call, 1)
        ]
        admission = intake.admit(turns, "en")
        stored = {entry.record.id: entry.record for entry in admission.added}
        for turn, audit in zip(turns, admission.audits, strict=True):
            kept = stored.get(turn.id)
            flags = {"redacted": audit.findings, "instruction": kept and kept.instruction, str(audit.refusal): not kept}
            raised = [flag for flag, is_raised in flags.items() if is_raised]
            counts.update(["turns", *raised])
            categories.update({finding.category for finding in audit.findings})
            if show and raised:
                print(f"  {', '.join(raised)}: {turn.text!r} -> {kept and kept.text!r}")
    print(f"{name}: {dict(counts)}; redacted as {dict(categories)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder holding presidio, locomo, primock57 and harper_valley")
    parser.add_argument("--show", action="store_true", help="print every miss and every changed turn")
    arguments = parser.parse_args()
    corpora = {"locomo": locomo, "primock57": primock57, "harper_valley": harper_valley}
    if missing := [name for name in ("presidio", *corpora) if not (arguments.data / name).is_dir()]:
        parser.error(f"{arguments.data} has no {', '.join(missing)}")
    measure_presidio(arguments.data, arguments.show)
    embedder = OnnxEmbedder(DEFAULT_MODEL, default_cache_dir())
    intake = Intake(Redactor(), embedder, Extractor(OnnxAnalyser(), embedder, load_relations()))
    for name, read in corpora.items():
        measure_conversations(name, read(arguments.data), intake, arguments.show)


if __name__ == "__main__":
    main()
