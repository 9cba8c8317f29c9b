"""Seeded random inequalities in one or two functions."""

from random import Random


def function(random: Random, depth: int, names: str) -> str:
    if depth == 0:
        name = random.choice(names)
        return random.choice(
            [name, name, name, f"{name} + 1", f"{name} - 1", f"-{name}", f"2*{name}"]
        )
    operation = random.choice(["relu", "abs", "max", "min", "+", "-"])
    first, second = (function(random, d, names) for d in (depth - 1, random.randrange(depth)))
    if operation in ("relu", "abs"):
        return f"{operation}({first})"
    return (
        f"{operation}({first}, {second})"
        if operation[0] == "m"
        else f"{first} {operation} ({second})"
    )


def sides(seed: int, measures: tuple[str, ...] = ("I", "I", "V")) -> tuple[str, str]:
    """The smaller side has one or two terms, and the larger up to three."""
    random = Random(seed)
    names = random.choice(["f", "fg", "fg"])

    def side(counts: list[int], depths: list[int]) -> str:
        terms = (
            f"{random.choice(measures)}({function(random, random.choice(depths), names)})"
            for _ in range(random.choice(counts))
        )
        return " + ".join(terms)

    return side([1, 1, 2], [1, 2]), side(
        [1, 2, 2, 3] if names == "f" else [2, 2, 3], [0, 0, 1, 1, 2]
    )
