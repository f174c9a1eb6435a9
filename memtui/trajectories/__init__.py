"""Raw session logs: reading them, keeping them whole, and cutting them into judged episodes."""
