"""Reads files of past calls into `remember` requests. Nothing here sends or stores anything."""

from earmark.transcripts.calls import Options
from earmark.transcripts.files import Reading, read_file

__all__ = ["Options", "Reading", "read_file"]
