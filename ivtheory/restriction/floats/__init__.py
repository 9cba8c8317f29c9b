"""Many lines through a network at once, in float64 behind a guard."""
