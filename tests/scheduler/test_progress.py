import time

import pytest

from hpcsimmap.scheduler.progress import TERMINAL_VARIABLE, Progress, duration


def shown(monkeypatch, capsys, width, seconds):
    """The output of a job that resumes at half way, and does one task a second."""
    monkeypatch.setenv(TERMINAL_VARIABLE, str(width))
    monkeypatch.setattr(time, "monotonic", iter(range(seconds + 1)).__next__)
    progress = Progress(total=20_000, done=10_000, quiet=False)
    for _ in range(seconds):
        progress.advance(1)
    progress.clear()
    monkeypatch.undo()
    return capsys.readouterr().err


def test_a_log_gets_few_plain_lines_with_the_time_left(monkeypatch, capsys):
    text = shown(monkeypatch, capsys, width=0, seconds=3600)
    assert text.splitlines()[0] == " 50%  10,002 of 20,000 tasks, about 2 h 46 min left"
    assert 10 < text.count("\n") < 25
    assert "\r" not in text


@pytest.mark.parametrize("width", [40, 80])
def test_a_terminal_gets_a_bar_that_fits_and_is_wiped(monkeypatch, capsys, width):
    frames = shown(monkeypatch, capsys, width, seconds=3).replace("\x1b[K", "").split("\r")
    assert "10,003 of 20,000" in frames[-2]
    assert frames[-1] == ""
    assert max(map(len, frames)) < width


def test_durations():
    assert [duration(seconds) for seconds in (0.26, 59.7, 3600)] == ["0.3 s", "1 min 00 s", "1 h 00 min"]
