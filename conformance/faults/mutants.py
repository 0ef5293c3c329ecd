"""The small mistakes that can be made in a kernel, found in Clang's syntax tree."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

BUILD = Path(os.environ.get("TAIGA_BUILD_DIR", Path(__file__).resolve().parents[2] / "build"))
CLANG = [str(BUILD / "llvm/clang"), "-x", "cl", "-cl-std=CL1.2", "-target", "spir", "-w"]
KINDS = ("barrier", "index", "initialiser")
CONVERSIONS = {"ImplicitCastExpr", "CStyleCastExpr", "ParenExpr", "UnaryOperator"}

Node = dict[str, Any]


@dataclass(frozen=True)
class Mutation:
    kind: str
    start: int
    end: int
    replacement: bytes

    def apply(self, source: bytes) -> bytes:
        return source[:self.start] + self.replacement + source[self.end:]

    def describe(self, source: bytes) -> str:
        line = source.count(b"\n", 0, self.start) + 1
        old, new = (
            " ".join(text.decode(errors="replace").split())
            for text in (source[self.start:self.end], self.replacement)
        )
        return f"line {line}: '{old}' becomes '{new}'"


def preprocessed(path: Path, options: list[str]) -> bytes:
    """One text for every tool, without the code that is switched off. OpenCL's own macros stay."""
    macros = ["-D__OPENCL_VERSION__=110", "-D__GPU__", "-D__IMAGE_SUPPORT__"]
    command = [*CLANG, "-E", "-P", "-cl-no-stdinc", *macros, f"-I{path.parent}", *options]
    return subprocess.run([*command, str(path)], capture_output=True, check=True).stdout


def descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in node.get("inner", []):
        yield from descendants(child)


def names_in(node: Node) -> set[str]:
    return {n["referencedDecl"].get("name", "") for n in descendants(node) if "referencedDecl" in n}


def reachable_functions(source: bytes, kernel: str) -> list[Node]:
    command = [*CLANG, "-fsyntax-only", "-Xclang", "-ast-dump=json", "-"]
    tree = json.loads(subprocess.run(command, input=source, capture_output=True, check=True).stdout)
    functions = [node for node in tree["inner"] if node["kind"] == "FunctionDecl"]
    names: set[str] = set()
    pending = {kernel}
    while pending:
        names |= pending
        pending = set().union(*(names_in(f) for f in functions if f["name"] in pending)) - names
    return [function for function in functions if function["name"] in names]


def end_of(token: Node) -> int:
    return int(token["offset"] + token["tokLen"])


def span(node: Node, source: bytes) -> tuple[int, int] | None:
    """None if an end comes from a macro."""
    first, last = node["range"]["begin"], node["range"]["end"]
    if "offset" not in first or "offset" not in last:
        return None
    start, end = first["offset"], end_of(last)
    # Clang ends a vector literal of one element, `(int4)(0)`, before its last parenthesis.
    for _ in range(source.count(b"(", start, end) - source.count(b")", start, end)):
        end = source.find(b")", end) + 1 or end
    return start, end


def is_literal(node: Node) -> bool:
    if node["kind"] in CONVERSIONS:
        return is_literal(node["inner"][0])
    return node["kind"] in ("IntegerLiteral", "FloatingLiteral")


def mutations_of(node: Node, source: bytes) -> Iterator[Mutation]:
    kind, inner = node.get("kind"), node.get("inner", [])
    if not inner or "range" not in node or not (whole := span(node, source)):
        return
    if kind == "CallExpr" and names_in(inner[0]) == {"barrier"}:
        yield Mutation("barrier", *whole, b"(void)0")
    elif kind == "ArraySubscriptExpr" and (index := span(inner[1], source)):
        for shift in b"+ 1", b"- 1":
            yield Mutation("index", *index, b"(%s) %s" % (source[slice(*index)], shift))
    elif kind == "VarDecl" and "init" in node and (value := span(inner[0], source)):
        if (equals := source.rfind(b"=", whole[0], value[0])) >= 0:
            yield Mutation("initialiser", equals, whole[1], b"")
    elif kind == "BinaryOperator" and node["opcode"] == "=" and is_literal(inner[1]):
        # Local memory can only be initialised by an assignment.
        yield Mutation("initialiser", *whole, b"(void)0")


def mutations(source: bytes, kernel: str) -> list[Mutation]:
    """All that there are in the kernel and the functions that it calls."""
    found = (
        mutation
        for function in reachable_functions(source, kernel)
        for node in descendants(function)
        for mutation in mutations_of(node, source)
    )
    return list(dict.fromkeys(found))
