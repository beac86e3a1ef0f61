"""`earmark doctor`."""

import typer

from earmark.cli.common import Config, DataDir, settings_from
from earmark.errors import EarmarkError


def doctor(data_dir: DataDir = None, config: Config = None) -> None:
    """Check the settings, data folder, keys, index and models, with or without a sidecar. Exits with 1 on a fault."""
    from earmark.engine.checkup import Finding, check_up

    try:
        settings = settings_from(config, data_dir=data_dir)
        findings = [Finding("settings", "ok", "They are valid."), *check_up(settings)]
    except EarmarkError as error:
        findings = [Finding("settings", "fault", error.message)]
    for finding in findings:
        print(f"{finding.level:6}{finding.check:16}{finding.message}")
    raise typer.Exit(any(finding.level == "fault" for finding in findings))
