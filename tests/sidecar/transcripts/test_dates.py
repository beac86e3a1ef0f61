from zoneinfo import ZoneInfo

import pytest

from earmark import EarmarkError
from earmark.transcripts import Options
from tests.sidecar.transcripts.reading import read_calls

MADRID, DENVER = ZoneInfo("Europe/Madrid"), ZoneInfo("America/Denver")


def starts(tmp_path, *cells, columns="date", **options):
    rows = "".join(f"{at};{cell};caller;Hello\n" for at, cell in enumerate(cells))
    (tmp_path / "calls.csv").write_text(f"call;{columns};speaker;text\n{rows}", "utf-8")
    return [call.started_at.isoformat() for call in read_calls(tmp_path / "calls.csv", Options("ada", **options))]


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-17T14:30:00Z",
        "2026/3/17 14:30",
        "20260317T143000",
        "17/03/2026 14:30",
        "3/17/26 2:30 PM",
        "17.03.2026, 14:30",
        "17-Mar-26 14:30",
        "Tuesday, March 17th, 2026 at 2:30\u202fp.m.",
        "2:30 pm on 17 March, 2026",
        "martes, 17 de marzo de 2026 a las 14:30",
        "Tue, 17 Mar 2026 14:30:00 GMT",
        "46098,6041666667",
        "1773757800",
        "1773757800000",
    ],
)
@pytest.mark.parametrize("column", ["date", "timestamp"])
def test_spellings_of_one_moment(tmp_path, written, column):
    expected = "2026-03-17T14:30:00+00:00"
    if (written, column) == ("46098,6041666667", "timestamp"):  # there, it may be an offset into the recording
        expected = "2026-01-01T00:00:00+00:00"
    assert starts(tmp_path, written, columns=column, started_at="2026-01-01") == [expected]


@pytest.mark.parametrize(
    ("cells", "clock"),
    [
        ("2026-03-17;2:30 PM", "14:30"),
        ("46098;14:30:00", "14:30"),
        ("20260317;12.5", "00:00"),
        ("17/3/26;00:75", "00:00"),
    ],
)
def test_a_date_and_a_time_in_two_columns(tmp_path, cells, clock):
    assert starts(tmp_path, cells, columns="date;time") == [f"2026-03-17T{clock}:00+00:00"]


def test_the_order_of_day_and_month_comes_from_another_date_or_from_the_user(tmp_path):
    assert starts(tmp_path, "03/04/2026", "13/04/2026")[0].startswith("2026-04-03")
    assert starts(tmp_path, "03/04/2026", "04/13/2026")[0].startswith("2026-03-04")
    assert starts(tmp_path, "03/04/2026", date_order="dmy")[0].startswith("2026-04-03")
    assert starts(tmp_path, "26-03-04", date_order="ymd")[0].startswith("2026-03-04")
    assert starts(tmp_path, "2026-03-04", "04/04/2026", date_order="dmy")[0].startswith("2026-03-04")


@pytest.mark.parametrize(
    ("written", "zone", "expected"),
    [
        ("2026-07-01 09:00", MADRID, "09:00:00+02:00"),
        ("2026-07-01T09:00Z", MADRID, "11:00:00+02:00"),
        ("2026-07-01T09:00-04:00", MADRID, "09:00:00-04:00"),
        ("2026-07-01 09:00 GMT+2", None, "09:00:00+02:00"),
        ("2026-07-01 09:00 MDT", DENVER, "09:00:00-06:00"),
    ],
)
def test_time_zones(tmp_path, written, zone, expected):
    assert starts(tmp_path, written, zone=zone) == [f"2026-07-01T{expected}"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/04/2026"], "line 2: '03/04/2026' could be 4 March 2026 or 3 April 2026. Give --date-order"),
        (["26-03-17"], "line 2: .* could be"),
        (["13/04/2026", "04/13/2026"], "line 3: .* another order"),
        (["2026-03-01", "30/02/2026"], "line 3: '30/02/2026' is not a whole date"),
        (["17 March"], "line 2: .* not a whole date"),
        (["########"], "line 2: .* not a whole date"),
        (["9" * 400], "line 2: .* not a whole date"),
        (["2026-03-17 09:00 CST"], "line 2: 'CST' .* --timezone"),
        ([""], "line 2: the call has no date. Give --started-at"),
    ],
)
def test_a_doubtful_date_is_never_guessed(tmp_path, cells, message):
    with pytest.raises(EarmarkError, match=message):
        starts(tmp_path, *cells)
