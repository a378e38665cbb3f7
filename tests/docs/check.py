"""Checks README.md and docs/*.md against the library, and reports in TAP.

The C blocks of a page, joined in order, must compile without a warning; so must its C++ blocks.
If they have a main, it must succeed. Lua blocks must load. Relative links must lead somewhere, and
each eb_ name must exist.

A folder here that has a page's name holds headers for it, and a main.c.in or main.cpp.in that tests
its code. A block whose fence names a file after the language must be a part of that file.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^ *```(\S*)[^\n]*\n(.*?)^ *```$", re.M | re.S)
NAME = re.compile(r"\b(?:eb|EB)_\w*[A-Za-z0-9]\b")
ADAPTER_HEADER = re.compile(r"#include <eventbus/(json|enet|lua|sdl3)\.h>")
EXCERPT = re.compile(r"^```\w+ (\S+)\n(.*?)^```$", re.M | re.S)
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


class Skip(Exception):
    pass


class Failure(Exception):
    pass


def run(*command, **options):
    result = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", timeout=120, **options
    )
    if result.returncode != 0:
        raise Failure(f"{command[0]} exited with {result.returncode}\n{result.stdout}{result.stderr}")
    return result.stdout


def read(path):
    return path.read_text(encoding="utf-8")


def blocks(page, language):
    """Each block's first line number and code."""
    text = read(page)
    return [
        (text.count("\n", 0, block.start(2)) + 1, block[2])
        for block in FENCE.finditer(text)
        if block[1] == language
    ]


def prose(page):
    return FENCE.sub("", read(page))


def library_flags(code, build):
    """The flags for the libraries that the code includes, from meson's uninstalled .pc files."""
    packages = ["eventbus-" + adapter for adapter in ADAPTER_HEADER.findall(code)]
    for package in packages:
        if not (build / "meson-uninstalled" / f"{package}-uninstalled.pc").exists():
            raise Skip(f"{package} was not built")
    if "#include <entt/" in code:
        if subprocess.run(["pkg-config", "entt"]).returncode != 0:
            raise Skip("EnTT was not found")
        packages.append("entt")
    packages.append("eventbus")
    # A page may also call what its adapter is built on.
    packages += run("pkg-config", "--print-requires-private", *packages).splitlines()
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", *packages))
    return flags + [f"-Wl,-rpath,{flag[2:]}" for flag in flags if flag.startswith("-L")]


def check_code(page, language, compiler, build):
    if not compiler:
        raise Skip("no compiler")
    code = "".join(f'#line {line} "{page.name}"\n{text}' for line, text in blocks(page, language))
    extras = Path(__file__).resolve().parent / page.stem
    driver = extras / f"main.{language}.in"
    if driver.exists():
        code += f'#line 1 "{driver.name}"\n{read(driver)}'
    flags = library_flags(code, build) + [f"-I{extras}", "-pthread", "-lm"]
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "page." + language), Path(folder, "page")
        source.write_text(code, encoding="utf-8")
        if re.search(r"^int main\(", code, re.M):
            run(*compiler, *WARNINGS, source, "-o", program, *flags)
            run(program, cwd=folder, stdin=subprocess.DEVNULL)
        else:
            # A page may declare functions of the reader's engine, so this one is not linked.
            compile_flags = (flag for flag in flags if flag.startswith(("-I", "-D")))
            run(*compiler, *WARNINGS, "-c", source, "-o", program, *compile_flags)


def check_lua(page, lua):
    if not lua:
        raise Skip("no Lua")
    for line, text in blocks(page, "lua"):
        loader = f"assert(load(io.read('a'), '@{page.name}'))"
        run(lua, "-e", loader, input="\n" * (line - 1) + text)


def check_excerpts(page):
    for path, text in EXCERPT.findall(read(page)):
        if text not in read(ROOT / path):
            raise Failure(f"the block differs from {path}")


def anchors(page):
    headings = re.findall(r"^#+ +(.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_links(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    if broken:
        raise Failure("these lead nowhere: " + ", ".join(broken))


def check_names(page, known):
    unknown = set(NAME.findall(prose(page))) - known
    if unknown:
        raise Failure("no header has these: " + ", ".join(sorted(unknown)))


def names_under(folder):
    headers = (ROOT / folder).rglob("*.h*")
    return {name for header in headers for name in NAME.findall(read(header))}


def checks(options):
    public = names_under("include")
    compilers = {
        "c": options.cc + ["-std=c11"],
        "cpp": options.cxx and options.cxx + ["-std=c++17"],
    }
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
        known = public | names_under("src") if page.name == "architecture.md" else public
        yield f"{page.name}: links", check_links, (page,)
        yield f"{page.name}: names", check_names, (page, known)
        if EXCERPT.search(read(page)):
            yield f"{page.name}: excerpts", check_excerpts, (page,)
        for language, compiler in compilers.items():
            if blocks(page, language):
                yield f"{page.name}: {language}", check_code, (page, language, compiler, options.build)
        if blocks(page, "lua"):
            yield f"{page.name}: lua", check_lua, (page, options.lua)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a finished meson build")
    parser.add_argument("--cc", action="append", required=True, help="a word of the C command")
    parser.add_argument("--cxx", action="append", help="a word of the C++ command")
    parser.add_argument("--lua", help="the interpreter")
    options = parser.parse_args()

    search = [str(options.build / "meson-uninstalled"), os.environ.get("PKG_CONFIG_PATH", "")]
    os.environ["PKG_CONFIG_PATH"] = os.pathsep.join(search)

    plan = list(checks(options))
    print(f"1..{len(plan)}")
    for number, (title, check, arguments) in enumerate(plan, 1):
        try:
            check(*arguments)
            print(f"ok {number} {title}")
        except Skip as reason:
            print(f"ok {number} {title} # SKIP {reason}")
        except Failure as cause:
            print(f"not ok {number} {title}")
            print(f"{title}: {cause}", file=sys.stderr)


if __name__ == "__main__":
    main()
