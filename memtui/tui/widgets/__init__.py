"""Widgets and dialogs that know nothing about memory."""
