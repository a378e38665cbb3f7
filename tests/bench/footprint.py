"""Prints what the macros cost a program in bytes and in compile time: `footprint.py [CC...]`.

CC is the compiler's command, by default `cc`. The `size` of binutils counts the bytes.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
TYPES, SITES, UNUSED = 100, 1000, 500


def declarations(count):
    return "#include <eventbus/eventbus.h>\n" + "".join(
        f'EB_EVENT(Hit{n}, "Hit{n}", (uint32_t, amount), (uint32_t, kind), (uint64_t, source));\n'
        for n in range(count)
    )


def emits():
    """A function for each site. No two are alike, so the compiler cannot merge them."""
    return "".join(
        f"void site{n}(eb_bus *bus, eb_address at, uint32_t amount) "
        f"{{ eb_emit(bus, at, Hit{n % TYPES}, amount, {n}, at); }}\n"
        for n in range(SITES)
    )


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(compiler, source, *flags):
    """Gives the bytes of machine code, the bytes of all code and data, and the seconds."""
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder) / "built.o"
        start = processor_seconds()
        command = [*compiler, "-std=c11", f"-I{INCLUDE}", *flags, "-xc", "-c", "-", "-o", built]
        subprocess.run(command, input=source, text=True, check=True)
        seconds = processor_seconds() - start
        sections = subprocess.check_output(["size", "-A", built], text=True).splitlines()
        totals = subprocess.check_output(["size", "-B", built], text=True).splitlines()
    code = sum(int(line.split()[1]) for line in sections if line.startswith(".text"))
    return code, int(totals[1].split()[3]), seconds


def print_row(name, size, unit, time, target):
    verdict = ", missed" if size > target else ""
    print(f"| {name} | {size:.0f} {unit} | {time} | {target} {unit}{verdict} |")


def main(compiler):
    print("| Footprint | Size | Compile time | Target |\n| --- | --- | --- | --- |")
    code, _, seconds = build(compiler, declarations(TYPES) + emits(), "-O2", "-DNDEBUG")
    name = f"Code for each `eb_emit`, at {SITES:,} sites of {TYPES} types, `-O2`"
    print_row(name, code / SITES, "bytes", f"{seconds * 1000 / SITES:.1f} ms", 250)
    _, total, seconds = build(compiler, declarations(UNUSED), "-O0")
    name = f"Code and data for {UNUSED} unused declarations, `-O0`"
    print_row(name, total / 1000, "KB", f"{seconds:.2f} s", 150)


if __name__ == "__main__":
    main(sys.argv[1:] or ["cc"])
