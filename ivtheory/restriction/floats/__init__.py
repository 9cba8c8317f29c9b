"""The float64 engine. docs/lines.md describes its passes and its guard."""
