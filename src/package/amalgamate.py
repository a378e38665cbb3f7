#!/usr/bin/env python3
"""Joins all that needs only libc into eventbus.c and eventbus.h. src/meson.build lists the files."""

import argparse
import os
import re
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

INCLUDE = re.compile(r'#include (?:"(.+)"|<(eventbus/.+)>)')
FEATURES = re.compile(r"(?:^// NOLINT.*\n)?^#define _POSIX_C_SOURCE .*\n", re.M)
MACRO = re.compile(r"^#define (\w+)", re.M)
COMMENT = re.compile(r"//.*")
TOKEN = re.compile(r"""//.*|#include .*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|->|\S""")
# These rely on clang-format, which starts only what has file scope in the first column.
DEFINITION = re.compile(
    r"^(?:(?:EB_\w+ )*static|EB_DETAIL_(?:IN|OUT)LINE)\s[^=;({]*?(\w+)(?:\(| =|\[|;)"
    r"|^(?:typedef )?(?:struct|union|enum) (\w+) \{"
    r"|^(?:\}|typedef (?!struct \w+ \w+;)[^(\n]*) \**(\w+)(?: =|\[|;)"
    r"|^typedef [^(\n]*(?:\(\*|[ *])(\w+)\)?\(",
    re.M,
)
ENUM = re.compile(r"^(?:typedef )?enum (?:\w+ )?\{(.*?)\}", re.M | re.S)
CONSTANT = re.compile(r"(?:^|,)\s*([A-Z]\w*)\s*(?==|,|$)")
ENDS_IN_A_MEMBER = ("offsetof", "EB_CONTAINER")

# What libc is asked for has to come before its first header.
PRELUDE = """
#if defined(_WIN32) && !defined(_CRT_SECURE_NO_WARNINGS)
#define _CRT_SECURE_NO_WARNINGS
#elif !defined(_WIN32) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include "eventbus.h"
"""


def file_scope(text):
    """The types, constants and statics that the file defines."""
    text = COMMENT.sub("", text)
    names = {match[match.lastindex] for match in DEFINITION.finditer(text)}
    return names.union(*map(CONSTANT.findall, ENUM.findall(text)))


def rename(text, names, suffix):
    """Appends the suffix to each use of the names, but not to a struct's member of that name."""
    tokens = [token for token in TOKEN.finditer(text) if not token[0].startswith("//")]
    words = [token[0] for token in tokens] + ["", ""]
    within = [""]  # For each open bracket: "struct", or the word before it.
    parts, done = [], 0
    for i, token in enumerate(tokens):
        word, before, after = words[i], words[i - 1], words[i + 1]
        if word in ("{", "(", "["):
            is_struct = word == "{" and {"struct", "union"} & {before, words[i - 2]}
            within.append("struct" if is_struct else before)
        elif word in ("}", ")", "]"):
            within.pop()
        elif word in names and not (
            before in (".", "->")
            or (within[-1] == "struct" and after in (";", ",", "[", ":"))
            or (within[-2:-1] == ["struct"] and (before, after) == ("*", ")"))
            or (within[-1] in ENDS_IN_A_MEMBER and before == "," and after != ",")
        ):
            parts += [text[done : token.end()], suffix]
            done = token.end()
    return "".join(parts) + text[done:]


def read_apart(root, sources):
    """The text of each source. A name that two files define gets each one's path as a suffix.

    No source keeps the plain name, so a use that rename() missed cannot reach the wrong one.
    """
    headers = {path for source in sources for path in source.parent.glob("*.h")}
    texts = {path: path.read_text(encoding="utf-8") for path in [*sources, *sorted(headers)]}
    homes = {}
    for path, text in texts.items():
        for name in file_scope(text):
            homes.setdefault(name, []).append(path)

    shared = {name: paths for name, paths in homes.items() if len(paths) > 1}
    clashes = [
        f"{name} is defined in {' and '.join(str(path.relative_to(root)) for path in paths)}."
        for name, paths in sorted(shared.items())
        if len(headers.intersection(paths)) > 1
    ]
    if clashes:
        sys.exit("\n".join([*clashes, "eventbus.c holds every header, so rename one of each."]))

    for path in sources:
        names = {name for name, paths in shared.items() if path in paths}
        suffix = "_in_" + "_".join(path.relative_to(root / "src").with_suffix("").parts)
        yield path, rename(texts[path], names, suffix)


class Joiner:
    def __init__(self, root):
        self.root = root
        self.seen = [set()]  # The headers pasted so far, under each #if that is open.

    def find(self, name, beside):
        for folder in (beside.parent, self.root / "src", self.root / "include"):
            if (folder / name).is_file():
                return (folder / name).resolve()
        sys.exit(f"{beside} includes {name}, which does not exist")

    def paste(self, path, text):
        """The text, with each of the library's headers in place of its first #include."""
        parts = [f"\n// ---- {path.relative_to(self.root).as_posix()}\n"]
        guard = path.suffix != ".c"
        outside = len(self.seen)
        for line in text.splitlines(keepends=True):
            include = INCLUDE.match(line)
            if include:
                line = self.header(self.find(include[1] or include[2], path))
            elif line.startswith("#if"):
                if not guard:
                    self.seen.append(set())
                guard = False
            elif line.startswith(("#el", "#endif")) and len(self.seen) > outside:
                self.seen.pop()
                if line.startswith("#el"):
                    self.seen.append(set())
            parts.append(line)
        return "".join(parts)

    def header(self, path):
        if any(path in headers for headers in self.seen):
            return ""
        self.seen[-1].add(path)
        return self.paste(path, path.read_text(encoding="utf-8"))

    def source(self, path, text):
        """A source's own macros end with it."""
        text = FEATURES.sub("", text)
        macros = sorted(set(MACRO.findall(text)))
        return self.paste(path, text) + "".join(f"#undef {name}\n" for name in macros)


def write(path, text):
    """Leaves a file that is up to date alone, so that nothing is built again."""
    data = text.encode()
    if not path.exists() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", required=True)
    parser.add_argument("--adapters", required=True, help="whose headers to leave out, with commas")
    parser.add_argument("--into", type=Path, help="without it, the archive that `meson dist` makes")
    parser.add_argument("sources", nargs="+", type=Path)
    options = parser.parse_args()

    root = CHECKOUT if options.into else Path(os.environ["MESON_PROJECT_DIST_ROOT"]).resolve()
    into = options.into or root / "amalgamation"
    public = root / "include" / "eventbus"
    license_lines = (root / "LICENSE").read_text(encoding="utf-8").splitlines()
    banner = (
        f"// libeventbus {options.version}, as two files. Compile eventbus.c as C11, and include\n"
        '// "eventbus.h" from C or C++. They are generated from the files that are named below.\n//\n'
    ) + "".join(f"// {line}".rstrip() + "\n" for line in license_lines)

    def headers(pattern):
        found = sorted(public.glob(pattern))
        return [path for path in found if path.stem not in options.adapters.split(",")]

    joiner = Joiner(root)
    header = "\n#ifndef EVENTBUS_AMALGAMATION_H\n#define EVENTBUS_AMALGAMATION_H\n"
    header += "".join(map(joiner.header, [public / "eventbus.h", *headers("*.h")]))
    header += "\n#ifdef __cplusplus\n" + "".join(map(joiner.header, headers("*.hpp")))
    header += "#endif\n\n#endif\n"

    sources = [root / path.resolve().relative_to(CHECKOUT) for path in options.sources]
    source = PRELUDE
    source += "".join(joiner.source(path, text) for path, text in read_apart(root, sources))

    write(into / "eventbus.h", banner + header)
    write(into / "eventbus.c", banner + source)


main()
