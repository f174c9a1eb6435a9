"""Markdown memory: notes, the index, rules and daily logs."""
