"""Plain functions from what `Memory` returns to the rows and blocks that widgets draw."""
