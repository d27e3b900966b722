from pathlib import Path

import pytest

from cfl import corpus
from cfl.corpus import corpus_alphabet, read_corpus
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
        ("ab\r\né\r\n".encode("latin-1"), "line 2 is not UTF-8"),
        ("ab\n".encode("utf-16"), "line 1 is not UTF-8"),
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
