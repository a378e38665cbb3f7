"""Prints the totals of a meson test log. Meson counts programs; this counts the cases in them."""

import json
import re
import sys
from collections import Counter

# A cmocka case runs from its RUN line to the next one. A TAP case is one line.
CMOCKA_CASE = re.compile(r"^\[ RUN      \]", re.M)
CMOCKA_VERDICT = re.compile(r"\[ +(OK|SKIPPED|FAILED|ERROR) +\]")
TAP_CASE = re.compile(r"^(?:not )?ok \d.*", re.M)


def cases(output):
    for case in CMOCKA_CASE.split(output)[1:]:
        verdict = CMOCKA_VERDICT.search(case)
        yield {"OK": "passed", "SKIPPED": "skipped"}.get(verdict and verdict[1], "failed")
    for case in TAP_CASE.findall(output):
        yield "failed" if case.startswith("not") else "skipped" if "# SKIP" in case else "passed"


def count(program):
    if program["result"] == "EXPECTEDFAIL":
        return Counter(passed=1)
    counts = Counter(cases(program.get("stdout") or ""))
    if program["result"] in ("OK", "SKIP"):
        return counts or Counter(["passed" if program["result"] == "OK" else "skipped"])
    # A leak, a crash or a timeout can fail a program in which no case failed.
    counts["failed"] = max(counts["failed"], 1)
    return counts


with open(sys.argv[1], encoding="utf-8") as log:
    total = sum((count(json.loads(line)) for line in log), Counter())
skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
