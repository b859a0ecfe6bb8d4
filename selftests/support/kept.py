#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""kept.py values|fields OLD NEW: says what NEW has not kept of OLD.

Both files hold JSON or JSON Lines. With `values`, NEW must be OLD apart from
added fields. With `fields`, each field of OLD must occur in NEW with the same
type, whatever its value and its place in a list.
"""
import json
import sys


def changed_values(old, new, where):
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from changed_values(value, new[key], f"{where}.{key}")
            else:
                yield f"{where}.{key} is gone"
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{where} has {len(new)} items, and had {len(old)}"
        for index, pair in enumerate(zip(old, new)):
            yield from changed_values(*pair, f"{where}[{index}]")
    elif old != new or type_of(old) != type_of(new):
        yield f"{where} is {json.dumps(new)}, and was {json.dumps(old)}"


def type_of(value):
    return "number" if type(value) in (int, float) else type(value).__name__


def fields(value, where):
    yield where
    if value is not None:
        yield f"{where} as a {type_of(value)}"
    if isinstance(value, dict):
        for key, item in value.items():
            # `dump` gives a sparse array as an object, whose keys are indexes.
            yield from fields(item, f"{where}[]" if key.isdigit() else f"{where}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{where}[]")


def lost_fields(old, new, where):
    for field in sorted(set(fields(old, where)) - set(fields(new, where))):
        yield f"{field} is gone"


def documents(path):
    with open(path, encoding="utf-8") as file:
        text = file.read().lstrip()
    while text:
        document, end = json.JSONDecoder().raw_decode(text)
        yield document
        text = text[end:].lstrip()


def main(relation, old_path, new_path):
    old, new = list(documents(old_path)), list(documents(new_path))
    if not old:
        sys.exit(f"{old_path} is empty, so there is nothing to compare")
    compare = {"values": changed_values, "fields": lost_fields}[relation]
    sys.exit("\n".join(list(compare(old, new, ""))[:20]) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
