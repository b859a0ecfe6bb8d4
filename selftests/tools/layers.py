#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""layers.py OBJECT...: holds the tree to the direction of the pipeline.

It checks three things, from the top of the tree:
  - a folder includes only the stages that MAY_INCLUDE gives it;
  - an object calls only those stages, whatever declared the function;
  - no function of the analysis can reach I/O, a clock or the time zone.
"""
import collections
import pathlib
import re
import subprocess
import sys

BASE = ["maps", "loader/base"]
FABRIC = BASE + ["user/lib", "user/fabric"]
ANALYSIS = FABRIC + ["user/model", "user/analysis"]
TOOLS = ANALYSIS + ["loader", "user/collect", "user/render", "user/tools"]

# The first folder that a file is in decides.
MAY_INCLUDE = {
    "maps": ["maps"],
    "kern": ["maps", "kern"],
    "loader/base": BASE,
    "loader/net": BASE + ["loader/net"],
    "loader/instance": BASE + ["loader/net", "loader/instance", "kern/native",
                               "skel"],
    "loader/attach": ["maps", "loader"],
    "user/lib": BASE + ["user/lib"],
    "user/fabric": FABRIC,
    "user/model": FABRIC + ["user/model"],
    "user/analysis": ANALYSIS,
    "user/collect": ANALYSIS + ["loader", "user/collect"],
    "user/render": ANALYSIS + ["user/render"],
    "user/tools": TOOLS,
    "user/cli": TOOLS + ["user/cli"],
}

# All that the analysis may use of any library.
PURE = re.compile(r"""_*(
    mem\w+ | str(?!ftime|ptime|error)\w+ | stpcpy | rawmemchr | qsort(_r)?
    | bsearch | (m|c|re)alloc(array)? | free | v?(sn|s|as)printf | ctype_\w+
    | (exp|log|log2|log10|log1p|expm1|pow|sqrt|cbrt|erfc?|lgamma(_r)?|fabs
       |fmin|fmax|fmod|floor|ceil|trunc|l?l?round|ldexp|frexp|hypot|tanh)f?
    | inet_(ntop|pton) | to(lower|upper) | errno_location | gmtime_r
    | popcount\w+ | getauxval
    | assert_fail | stack_chk_fail | Unwind_Resume | gcc_personality_v0
    | GLOBAL_OFFSET_TABLE_
)(_chk)?""", re.VERBOSE)
# These write to stderr only as the process dies for want of memory.
ALLOCATORS = {"xcalloc", "xrealloc", "xstrdup", "xasprintf", "out_of_memory"}


def within(path: str, folder: str) -> bool:
    return re.match(re.escape(folder) + r"[/.]", path) is not None


def may_use(source: str, target: str) -> bool:
    for folder, allowed in MAY_INCLUDE.items():
        if within(source, folder):
            return any(within(target, each) for each in allowed)
    return False


def backward_includes() -> list[str]:
    return [
        f"{source}: must not include {target}"
        for top in ("kern", "loader", "maps", "user")
        for source in sorted(pathlib.Path(top).rglob("*.[ch]"))
        for target in re.findall(r'^#include "(.*)"', source.read_text(), re.M)
        if not may_use(str(source), target)
    ]


def tool_output(*command: str) -> str:
    return subprocess.run(command, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def source_of(object_path: str) -> str:
    return re.sub(r".*?((kern|loader|user)/.*)\.o", r"\1.c", object_path)


def backward_calls(objects: list[str]) -> list[str]:
    symbols = re.findall(r"^(\S+): (\w+) ([A-Z])",
                         tool_output("nm", "-APg", *objects), re.M)
    homes = {name: source_of(path) for path, name, kind in symbols
             if kind != "U"}
    return [
        f"{source_of(path)}: must not use {name} of {homes[name]}"
        for path, name, kind in symbols
        if kind == "U" and name in homes
        and not may_use(source_of(path), homes[name])
    ]


def references(objects: list[str]) -> dict[str, set[str]]:
    """Says what each function or table refers to, from its relocations.

    Each has a section of its own, by -ffunction-sections and -fdata-sections.
    A static one is named with its source, as "user/lib/names.c:grow".
    """
    graph = collections.defaultdict(set)
    section = re.compile(r"^\.(text|rodata|data|bss)"
                         r"(\.(unlikely|startup|hot|rel|ro|local)\b)*\.")
    for path in objects:
        exported = set(tool_output("nm", "-gj", path).split())

        def named(symbol: str) -> str:
            name = section.sub("", symbol)
            return name if name in exported else f"{source_of(path)}:{name}"

        for block in tool_output("objdump", "-r", path).split("RECORDS FOR"):
            owner = re.match(r" \[(.*)\]", block)
            if owner and section.match(owner[1]):
                graph[named(owner[1])] |= set(map(
                    named, re.findall(r" R_\w+ +([\w.]+)", block)))
    return graph


def impure_calls(objects: list[str]) -> list[str]:
    analysis = [path for path in objects
                if within(source_of(path), "user/analysis")]
    ours = set(tool_output("nm", "-gj", "--defined-only", *objects).split())
    graph = references(objects)
    chains = {name: name for name in tool_output(
        "nm", "-gj", "--defined-only", *analysis).split() if name in graph}
    if not chains:
        return ["the analysis was not compiled with -ffunction-sections"]
    complaints = []
    queue = collections.deque(chains)
    while queue:
        caller = queue.popleft()
        for name in sorted(graph[caller] - chains.keys() - ALLOCATORS):
            chains[name] = f"{chains[caller]} > {name}"
            if name in ours or ":" in name:
                queue.append(name)
            elif not PURE.fullmatch(name):
                complaints.append(f"the analysis must not reach {name}: "
                                  f"{chains[name]}")
    return complaints


if __name__ == "__main__":
    sys.exit("\n".join(backward_includes() + backward_calls(sys.argv[1:]) +
                       impure_calls(sys.argv[1:])) or None)
