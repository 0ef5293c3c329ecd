"""Named subsets, and the patterns that choose tests."""

from fnmatch import fnmatchcase

SUBSETS = {
    "smoke": ["cases", "piglit/api", "piglit/custom"],
    "quick": [
        "cases",
        "piglit",
        "random",
        "applications/pyopencl",
        "applications/pocl",
        "applications/tools/clinfo",
    ],
    "full": ["cases", "piglit", "random", "applications", "khronos"],
}


def expand(words: list[str]) -> list[str]:
    return [pattern.strip("/") for word in words for pattern in SUBSETS.get(word, [word])]


def matches(name: str, pattern: str) -> bool:
    """A pattern chooses the tests that it matches and all below them."""
    return fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}/*")


def may_match_below(prefix: str, pattern: str) -> bool:
    """Whether it is worth asking a suite's program for its tests."""
    for part, wanted in zip(prefix.split("/"), pattern.split("/")):
        if "*" in wanted:
            return fnmatchcase(part, wanted[: wanted.index("*") + 1])
        if not fnmatchcase(part, wanted):
            return False
    return True
