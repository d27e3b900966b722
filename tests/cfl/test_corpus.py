from pathlib import Path

import pytest

from cfl.tasks import corpus
from cfl.tasks.corpus import corpus_alphabet, read_corpus
from ngage import NgageError


def read(content):
    Path("corpus.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_corpus("corpus.txt")


@pytest.mark.parametrize(
    "text",
    [
        "éж\n##\néж\né ж\n",
        "#éж#\n##\n#éж#\n#é ж#",
        "\ufefféж\r\n##\r\néж\r\né ж\r\n",
        "éж\r##\réж\ré ж",
        "\n \n  éж \t\n## \néж\u00a0\né ж\n\n\n",
        "#éж#  \n\n##\n\n\ufeff#éж#\n#é ж#\n",
        "e\u0301ж\n##\néж\ne\u0301 ж\n",
    ],
)
def test_every_form_gives_the_same_strings(text):
    assert read(text) == ["éж", "", "éж", "é ж"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_every_usual_encoding_gives_the_same_strings(encoding):
    assert read("aé\r\n€°\r\n".encode(encoding)) == ["aé", "€°"]


def table(separator, *header):
    rows = [(f"{n / 7:.2f}", f"w{n % 5}", str(n % 3)) for n in range(12)]
    return [separator.join(row) for row in [*header, *rows]]


COUNTS = range(1, 13)
OTHER_FORMATS = [
    *(([f"{'ab' * n}{gap}{n % 2}" for n in COUNTS], "with labels") for gap in "\t,; "),
    ([f"{'+-'[n % 2]} {'ab' * n}" for n in COUNTS], "with labels"),
    (["string\tlabel", "\tyes", *(f"{'ab' * n}\tyes" for n in COUNTS)], "with labels"),
    (["3 2", "1 2 a b", "1 0", "0 3 1 1 0"], "Abbadingo"),
    *(([gap.join(["open", *["read"] * n]) for n in COUNTS], "tokens") for gap in " \t,"),
    ([" ".join("ab" * n) for n in COUNTS], "tokens with spaces"),
    *((table(gap), "table of 3 columns.*add --target") for gap in "\t,;| "),
    (table(";", ["Sales, 2020"], [], ["x", "kind", "# sold"]), "table of 3.*semicolons"),
    (["x,y", "1,2", "3,4"], "add --target"),
    (["name,town", *(f'"{"a," * n}",t{n}' for n in COUNTS)], "table of 2 columns"),
    ([f"{n}\t{n}\t{'x' * (n % 2)}" for n in COUNTS], "table of 3 columns"),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(("lines", "kind"), OTHER_FORMATS)
def test_a_file_of_another_format_is_named(lines, kind, encoding):
    with pytest.raises(NgageError, match=f"seems to be .*{kind}.*frame each line"):
        read("\r\n".join(lines).encode(encoding))


@pytest.mark.parametrize("lines", [lines for lines, _ in OTHER_FORMATS if "#" not in str(lines)])
def test_a_frame_makes_every_character_a_symbol(lines):
    assert read("".join(f"#{line}#\n" for line in lines)) == lines


@pytest.mark.parametrize(
    "lines",
    [
        [f"({','.join('a' * n)})" for n in COUNTS],
        [",".join("01" * n) for n in COUNTS],
        [f"{n}+{n}={2 * n}" for n in COUNTS],
        [f"{n:b}" for n in COUNTS],
        [f"{'a' * n} {'b' * n}" for n in COUNTS],
        ["york", "new york", "bath", "leeds", "new leeds", "hull"],
        ["a,b"] * 9,
    ],
)
def test_separators_and_digits_can_be_symbols(lines):
    assert read("\n".join(lines)) == read("\t\n".join([*lines, ""])) == lines


def test_the_alphabet_starts_with_the_frame():
    assert corpus_alphabet(["b!", "", "ab"]) == ("#", "!", "a", "b")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\ufeff \r\n\n", "is empty"),
        ("##\n##\n", "only empty strings"),
        ("\nab\n\n\naabb\n", "line 3 is blank.*empty string; write ##"),
        ("##\n\nab\n", "line 2 is blank"),
        ("#ab#\n##\naabb\n", "line 3: .*line 1 has a '#' frame and line 3 has none"),
        ("ab\n#ab#\n", "line 2: .*frame every string, or none"),
        ("#ab#\n#ab#ab#\n", "line 2: .*no part of a frame"),
        ("# my strings\nab\n", "line 1: .*no comment"),
        ("ab\n#\n", "line 2: .*no part of a frame"),
        ("ab\na\ufffdb\n", "line 2: .*damaged"),
        ("ab\n".encode("utf-16-le"), "line 1: .*control character"),
        ("\n".join(chr(0x4E00 + i) for i in range(200)), "line 101: .*100 distinct symbols"),
        ("a" * 100_001, "line 1: .*100,000 symbols"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_corpus_is_refused_with_its_line(content, cause):
    with pytest.raises(NgageError, match=cause):
        read(content)


def test_a_missing_or_huge_file_is_refused(monkeypatch):
    with pytest.raises(NgageError, match="cannot read"):
        read_corpus("missing.txt")
    monkeypatch.setattr(corpus, "MAX_FILE_BYTES", 6)
    assert read("ab\nab\n") == ["ab", "ab"]
    with pytest.raises(NgageError, match="size limit"):
        read("ab\nabb\n")


@pytest.mark.parametrize("line", ["{}:1", "+{}", "{} = true"])
def test_labels_with_no_column_of_their_own_are_refused(line):
    Path("c.txt").write_text("".join(line.format("a" * n + "b" * n) + "\n" for n in range(1, 9)))
    with pytest.raises(NgageError, match="strings with labels"):
        corpus.read_corpus("c.txt")
