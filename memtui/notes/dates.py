"""Moved to `memtui.text.dates`."""

from memtui.text.dates import days_in

__all__ = ["days_in"]
