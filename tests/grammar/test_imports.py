from pathlib import Path

import pytest

from ngage import Grammar, NgageError
from tests.support import HEAD, networks, unit


def load(main, **files):
    for name, text in {"main": main, **files}.items():
        Path(f"{name}.ag").write_text(text)
    return Grammar.load("main.ag")


def hidden_sizes(grammar):
    return {len(network.topology.neurons) - 2 for network in networks(grammar, 40)}


def test_rules_of_several_files_are_alternatives_and_names_belong_to_their_file():
    main = HEAD + 'import "a.ag"\nimport "b.ag"'
    grammar = load(main, a="start B\nUnit: " + unit("1"), b="Unit: " + unit("2"))
    assert hidden_sizes(grammar) == {1, 2}


def test_bundled_grammars_make_a_hybrid():
    grammar = load('start Network\nimport "srn.ag"\nimport "scn.ag"\nparam units = 2')
    assert {len(network.weights) for network in networks(grammar, 30)} == {11, 18}


def test_a_file_beside_the_importer_comes_before_a_bundled_one():
    assert hidden_sizes(load(HEAD + 'import "srn.ag"', srn=unit("7"))) == {7}


def test_a_file_reached_twice_or_in_a_circle_counts_once():
    main = HEAD + 'import "a.ag"\nimport "./b.ag"'
    grammar = load(main, a='import "b.ag"\nimport "main.ag"', b='import "a.ag"\n' + unit())
    assert len(grammar.rules) == 2


def test_the_importers_param_wins_and_reaches_later_params():
    library = "param n = 1\nparam twice = 2 * n\n" + unit("twice")
    assert hidden_sizes(load(HEAD + 'import "a.ag"\nparam n = 3', a=library)) == {6}


def test_imports_that_disagree_are_an_error_until_the_importer_decides():
    main = HEAD + 'import "a.ag"\nimport "b.ag"\n'
    files = {"a": "param n = 1\n" + unit("n"), "b": "param n = 2"}
    with pytest.raises(
        NgageError, match=r"b.ag:1:7: two imports disagree on the param 'n'.*a.ag:1"
    ):
        load(main, **files)
    assert hidden_sizes(load(main + "param n = 4", **files)) == {4}


def test_input_neurons_are_allowed_in_rules_that_the_start_cannot_reach():
    assert hidden_sizes(load(HEAD + 'import "scn.ag"\n' + unit("2"))) == {2}


def test_a_fault_in_an_import_is_reported_there():
    with pytest.raises(NgageError, match=r"^a.ag:2:"):
        load(HEAD + 'import "a.ag"', a="\n" + unit("oops"))


def test_only_grammars_can_be_imported():
    Path("notes.txt").write_text("private")
    with pytest.raises(NgageError, match=r"only \.ag files"):
        load(HEAD + 'import "notes.txt"')
