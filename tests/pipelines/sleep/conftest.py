from datetime import UTC, datetime, timedelta

import pytest

from support.socket_call import said


class Year:
    """One invented caller. Day 0 is long ago, so that retention can reach any day of the next two years."""

    def __init__(self, client, caller):
        self.client, self.caller = client, caller

    def day(self, number):
        return datetime(2022, 1, 3, tzinfo=UTC) + timedelta(days=number)

    def call(self, day, *lines, **options):
        return self.client.remember(self.caller, said(*lines), started_at=self.day(day), wait=True, **options)

    def sleep(self, day):
        return self.client.sleep(self.caller, at=self.day(day))

    def inspect(self, day=None):
        return self.client.inspect(self.caller, at=day and self.day(day))

    def recall(self, query, day=None):
        return self.client.recall(self.caller, query, at=day and self.day(day))

    def statuses(self, day=None):
        return {episode.text: episode.status for episode in self.inspect(day).episodes if episode.kind == "episode"}

    def summaries(self, day=None):
        return [episode for episode in self.inspect(day).episodes if episode.kind == "summary"]

    def id_of(self, text):
        return next(episode.id for episode in self.inspect().episodes if episode.text == text)


@pytest.fixture
def year(client, caller):
    return Year(client, caller)
