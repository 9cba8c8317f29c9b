"""A network along one line, in exact arithmetic."""
