from datetime import UTC, datetime, timedelta, timezone

import pytest

from kube_hetzner.common.cron import last_due, longest_gap

NOW = datetime(2026, 6, 3, 12, 20, 30, tzinfo=UTC)  # A Wednesday.


@pytest.mark.parametrize(
    ("schedule", "due"),
    [
        ("0 */12 * * *", "06-03 12:00"),
        ("10 */12 * * *", "06-03 00:10"),  # The one of 12:10 may still be under way.
        ("* * * * *", "06-03 12:19"),
        ("@weekly", "05-31 00:00"),
        ("0 3 ? * MON,,tue", "06-02 03:00"),
        ("0 5/6 * * *", "06-03 11:00"),
        ("CRON_TZ=Asia/Tokyo @daily", "06-02 15:00"),
        ("@every 1h30m", "06-03 09:05"),
    ],
)
def test_when_the_last_snapshot_was_due(schedule, due):
    assert f"{last_due(schedule, NOW).astimezone(UTC):%m-%d %H:%M}" == due


def test_a_schedule_goes_by_the_nodes_clock():
    assert last_due("@daily", NOW, timezone(timedelta(hours=2))) == datetime(2026, 6, 2, 22, tzinfo=UTC)


def test_a_day_that_never_comes_is_never_due():
    assert last_due("0 0 31 2 *", NOW) is None


@pytest.mark.parametrize(
    ("schedule", "hours"),
    [
        ("0 */12 * * *", 12),
        ("* * * * *", 1),
        ("30 3 * * 1-5", 72),
        ("CRON_TZ=Europe/Berlin 0 4 * * *", 25),
        ("@monthly", 31 * 24),
        ("@every 3h", 6),
    ],
)
def test_the_longest_gap_leaves_room_for_weekends_and_summer_time(schedule, hours):
    assert longest_gap(schedule) == timedelta(hours=hours, minutes=15)


def test_a_schedule_that_never_comes_has_no_gap():
    assert longest_gap("0 0 31 2 *") is None
