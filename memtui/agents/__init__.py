"""How agents reach memtui: the hook, the MCP server, their installer, and `run`."""
