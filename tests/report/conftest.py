import pytest

import ngage
from tests.report.samples import HOSTILE, MODULAR, QUICK


@pytest.fixture(scope="session")
def counter(tmp_path_factory):
    """The folder of a run that solves 0^n1^n."""
    out = tmp_path_factory.mktemp("counter")
    ngage.evolve(
        "scn", seed=1, workers=1, generations=4, no_stop=True, adaptation="schedule", out=out
    )
    return out


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """303 neurons, in 30 modules of two layers."""
    out = tmp_path_factory.mktemp("large")
    ngage.evolve(ngage.Grammar(MODULAR), "xor", out=out, **QUICK)
    return out


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """Markup and mathematics in every name, and the data gone."""
    home = tmp_path_factory.mktemp("hostile")
    name, cell = HOSTILE.replace("/", ""), HOSTILE.replace('"', '""')
    table, grammar = home / f"{name}.csv", home / f"{name}.ag"
    rows = (f'{row},"{cell if row % 2 else "plain"}"\n' for row in range(20))
    table.write_text(f'"{cell}",y\n' + "".join(rows), encoding="utf-8")
    comment = "".join(f"# {line}\n" for line in f"</pre>{HOSTILE}".splitlines())
    grammar.write_text(comment + MODULAR.replace("* 30", "* 2"), encoding="utf-8")
    result = ngage.evolve(grammar, table, target="y", out=home / name, **QUICK)
    table.unlink()
    grammar.unlink()
    # No grammar can have such symbols or rules, but a file that someone sends can.
    for node in result.network.extras["derivation"]["nodes"]:
        node["symbol"] = "<script>$^$\"'"
    result.network.save(result.path)
    history = home / name / "history.csv"
    header, row = history.read_text(encoding="utf-8").rstrip().rsplit("\n", 1)
    history.write_text(f'{header},"rule:{cell}"\n{row},1\n', encoding="utf-8")
    return home / name


@pytest.fixture(scope="session")
def series(tmp_path_factory):
    out = tmp_path_factory.mktemp("series")
    ngage.evolve("layered", "parity4", runs=6, out=out, **QUICK)
    return out
