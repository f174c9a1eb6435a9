"""What opens over any pane. Each module has one `show(desk)`, and is imported when its key is pressed."""
