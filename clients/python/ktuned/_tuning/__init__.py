"""`ktuned.tune`: Specs that are dicts, the daemon's Jobs, and their results."""
