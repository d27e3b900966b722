"""Every command, program and grammar in the manual runs, and prints what the manual shows.

So does every example, and all that the docs of 0.2.0 showed, which tests/stored/ keeps.
CONTRIBUTING.md says how to mark a block.
"""

import ast
import inspect
import re
import runpy
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

import ngage
from tests.support import ROOT, command

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
RELEASED = ROOT / "tests" / "stored" / "docs-0.2.0"

# A seed gives one result only for one set of these. The `text seeded` blocks show this set's.
SHOWN_WITH = {
    "instructions": "sse4.1+avx+avx2+fma",
    "numpy": "2.5.5",
    "numba": "0.68.1",
    "deap": "1.4.4",
}

BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^|\.venv/bin/)ngage (.*)", re.MULTILINE)
TIME_OR_DATE = re.compile(r"\b\d[\d.,]* s\b|\b\d{8}-\d{6}\b")


class Block(NamedTuple):
    language: str
    mark: str
    text: str


def blocks_of(page):
    return [Block(*found) for found in BLOCK.findall(page.read_text(encoding="utf-8"))]


def programs_of(page):
    return [block for block in blocks_of(page) if block.language not in ("text", "console")]


def repeats(page, released):
    """Whether the page has all the released page's programs, one after another."""
    new, old = programs_of(page), programs_of(released)
    return any(new[start : start + len(old)] == old for start in range(len(new)))


def without_assertions(example):
    statements = ast.parse(example.read_text(encoding="utf-8"))
    return re.sub(r"\n *assert .*", "", ast.unparse(statements))


# What today's docs and examples repeat has been run as one of them.
RELEASED_PAGES = [
    old for old in sorted(RELEASED.glob("*.md")) if not any(repeats(new, old) for new in PAGES)
]
RELEASED_EXAMPLES = [
    old
    for old in sorted(RELEASED.glob("examples/*.py"))
    if without_assertions(old) not in map(without_assertions, EXAMPLES)
]


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def run(block, capsys):
    """Do with a block what a reader would, and give what that prints."""
    language, mark, text = block
    printed = ""
    if mark.startswith("file="):
        Path(mark.removeprefix("file=")).write_text(text, encoding="utf-8")
    elif language == "ag":
        assert next(ngage.sample(ngage.Grammar(text), seed=0)).topology.connections
    elif language == "json":
        Path("shown.json").write_text(text, encoding="utf-8")
        assert ngage.Network.load("shown.json").topology.connections
    elif language == "python":
        exec(text, {"__name__": "__main__"})
        printed = capsys.readouterr().out
    elif language == "sh":
        for line in COMMAND.findall(text):
            status, output, errors = command(capsys, *shlex.split(line, comments=True))
            assert status == (2 if mark == "refused" else 0), errors
            printed += errors if status else output
    else:
        assert language == "console", f"nothing would test a block of {language}"
    return printed


def is_shown(printed, shown, *, figures=True):
    """Whether the texts agree but for times and dates. A line of `...` stands for any lines.

    Without `figures`, each line counts only up to its first number: another search has other
    numbers, and the words after them follow suit, as in "1 generation" and "2 generations".
    """

    def steady(text):
        text = TIME_OR_DATE.sub("0", text)
        return text if figures else re.sub(r"-?\b\d.*", "0", text)

    lines = steady(shown).splitlines()
    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in lines)
    return bool(re.fullmatch(pattern, steady(printed)))


@pytest.fixture(scope="module")
def seeds_repeat(tmp_path_factory):
    """Whether a seed gives here what it gave for the docs."""
    folder = tmp_path_factory.mktemp("versions") / "run"
    ngage.evolve("srn", seed=1, generations=1, out=folder)
    versions = ngage.StoredRun.open(folder).versions
    return all(versions[name] == version for name, version in SHOWN_WITH.items())


@pytest.mark.parametrize(
    "page", [page for page in PAGES + RELEASED_PAGES if blocks_of(page)], ids=name_of
)
def test_a_page_runs_and_prints_what_it_shows(page, capsys, seeds_repeat):
    if page.name == "README.md":  # its reader is in a clone
        shutil.copytree(ROOT / "grammars", "grammars")
    printed = ""
    for block in blocks_of(page):
        if block.language == "text":
            figures = seeds_repeat or block.mark != "seeded"
            assert is_shown(printed, block.text, figures=figures), f"It prints:\n{printed}"
        else:
            printed = run(block, capsys)


@pytest.mark.parametrize("example", EXAMPLES + RELEASED_EXAMPLES, ids=name_of)
def test_an_example_runs(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


def test_every_example_asserts_its_result():
    pattern = re.compile(r"^ *assert ", re.MULTILINE)
    assert [path.name for path in EXAMPLES if not pattern.search(path.read_text("utf-8"))] == []


def test_the_released_programs_are_all_kept():
    assert len(list(RELEASED.glob("*.md"))) == 18
    assert len(list(RELEASED.glob("examples/*.py"))) == 6


@pytest.mark.parametrize(
    ("printed", "with_figures", "without"),
    [
        ("Solved after 2 generations, 0.5 s\nSaved runs/a-20270102-134127\n", True, True),
        ("Solved after 2 generations, 12.25 s\nSaved runs/a-20280304-000000\n", True, True),
        ("Solved after 1 generation, 0.5 s\nSaved runs/a-20270102-134127\n", False, True),
        ("Stopped after 2 generations, 0.5 s\nSaved runs/a-20270102-134127\n", False, False),
        ("Solved after 2 generations, 0.5 s\n", False, False),
        ("Solved after 2 generations, 0.5 s\nSaved runs/a-20270102-134127\nSeed\n", False, False),
    ],
)
def test_only_what_must_vary_is_passed_over(printed, with_figures, without):
    shown = "Solved after 2 generations, 0.5 s\nSaved runs/a-20270102-134127\n"
    assert is_shown(printed, shown) == with_figures
    assert is_shown(printed, shown, figures=False) == without


def anchors_of(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in PAGES:
        text = BLOCK.sub("", page.read_text(encoding="utf-8"))
        for file, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", text):
            target = page.parent / file if file else page
            assert target.exists(), (name_of(page), file)
            assert not anchor or anchor in anchors_of(target), (name_of(page), file, anchor)


def test_the_readme_lists_every_page():
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = [name_of(page) for page in PAGES if page.parent != ROOT]
    assert [page for page in pages if f"]({page})" not in text] == []


def test_the_reference_has_every_public_name_with_options_that_exist():
    text = (ROOT / "docs" / "reference" / "api.md").read_text(encoding="utf-8")
    assert [name for name in ngage.__all__ if f"`{name}" not in text] == []
    for name, arguments in re.findall(r"`(\w+)\((.*?)\)`", text):
        if name in ngage.__all__:
            taken = inspect.signature(getattr(ngage, name)).parameters
            assert set(re.findall(r"(\w+)=", arguments)) <= set(taken), name
