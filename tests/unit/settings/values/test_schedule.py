"""k3s parses a schedule with robfig/cron 3."""

import pytest

from kube_hetzner.settings.values.schedule import schedule


@pytest.mark.parametrize(
    "text",
    [
        "0 */12 * * *",
        "5,35 1/6 1-15/2 JAN-mar,dec Sun",
        "0 3 ? * 0-6",
        "@midnight",
        "@yearly",
        "@every 1h30m",
        "CRON_TZ=Europe/Berlin 0 3 * * *",
        "TZ=UTC @daily",
    ],
)
def test_what_k3s_can_run_is_kept_as_it_is(text):
    assert schedule(text) == schedule(text.replace(" ", "\t ")) == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 /6 * * *", "'/6' is no hour"),
        ("0 3 * * 7", "'7' is no day of the week. Use 0 to 6"),
        ("60 3 * * *", "is no minute"),
        ("0 3 0 * *", "is no day of the month"),
        ("0 22-2 * * *", "is no hour"),
        ("*/0 * * * *", "is no minute"),
        ("0 3 * * monday", "is no day of the week"),
        ("0 3 L * *", "is no day of the month"),
        ("0 0 3 * * *", "five cron fields"),
        ("@Daily", "or @daily"),
        ("@every 1d", "not a schedule"),
        ("CRON_TZ=Berlin 0 3 * * *", "not a time zone"),
        ("CRON_TZ=UTC", "not a schedule"),
    ],
)
def test_any_other_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        schedule(text)
