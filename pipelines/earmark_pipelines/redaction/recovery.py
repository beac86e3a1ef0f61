"""What a stored line's placeholders stand for, when the host sends the same words again."""

from earmark_pipelines.redaction.lines import Finding, Line
from earmark_pipelines.redaction.scan import PLACEHOLDER, Scan
from earmark_pipelines.words import normalised


def findings_between(spoken: str, redacted: str) -> list[Finding]:
    """Those up to the first place where the two disagree."""
    opening, *rest = PLACEHOLDER.split(redacted)
    spoken, start, findings = normalised("NFC", spoken), len(opening), list[Finding]()
    for at in range(0, len(rest) if spoken.startswith(opening) else 0, 2):
        category, after = rest[at : at + 2]
        end = spoken.rfind(after, start + 1) if at + 2 == len(rest) else spoken.find(after, start + 1)
        if end < 0:
            break
        scan = Scan(Line("caller", spoken[start:end]))
        if value := scan.value(0, len(scan.tokens) - 1):
            findings.append(Finding(category.lower(), value))
        start = end + len(after)
    return findings
