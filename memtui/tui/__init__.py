"""The terminal app. Panes show data and send intents to `Memory`; they read no file and hold no rule."""
