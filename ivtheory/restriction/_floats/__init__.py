"""The float64 engine. docs/evaluators.md describes its passes and its guard."""
