"""Dreams: stage lessons, group them into themes, and queue the ones that recur."""
