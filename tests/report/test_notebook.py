import sys

import matplotlib

import ngage
from tests.dynamics.handmade import exact_counter
from tests.report.samples import HOSTILE, MODULAR, words


def test_a_grammar_shows_its_text_and_its_imports():
    assert "srn.ag" in words(ngage.Grammar.load("hybrid")._repr_html_())
    shown = ngage.Grammar(MODULAR + "# " + HOSTILE.splitlines()[0])._repr_html_()
    assert "3 rules, starting from Net" in words(shown)
    assert "alert(1)" in words(shown)
    assert "<script" not in shown


def test_a_network_with_no_tree():
    shown = exact_counter()._repr_html_()
    assert (shown.count("<svg"), shown.count('class="neuron"')) == (1, 3)


def test_a_result_neither_reads_nor_changes_matplotlibs_state(solved):
    had_pyplot, plain = "matplotlib.pyplot" in sys.modules, solved._repr_html_()
    assert f"Solved . Tested: {' '.join(solved.assessment.summary.split())}" in words(plain)
    assert plain.count("<svg") == 4
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        before = matplotlib.rcParams.copy()
        assert solved._repr_html_() == plain
        assert dict.__eq__(matplotlib.rcParams, before)  # == would choose a backend
    assert ("matplotlib.pyplot" in sys.modules) == had_pyplot
