"""What a notebook shows for a grammar, a network or a result."""

from ngage.grammar import Grammar
from ngage.network import Network
from ngage.report import charts
from ngage.report.modules import network_view
from ngage.report.rendering import render
from ngage.runs import Result


def show_grammar(grammar: Grammar) -> str:
    return render("notebook.html", grammar=grammar)


def show_network(network: Network) -> str:
    return render("notebook.html", network=network, view=network_view(network))


def show_result(result: Result) -> str:
    return render(
        "notebook.html",
        result=result,
        progress=charts.progress(result.history.columns) if result.history else None,
        network=result.network,
        view=network_view(result.network),
    )
