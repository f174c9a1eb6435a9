"""The five panes, and the flows that their keys start."""
