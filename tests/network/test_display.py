import subprocess
import sys

from tests.support import ROOT

SCRIPT = """
import sys
from ngage.network import Network

class Mine(Network): ...

network = Mine.load(sys.argv[1])
assert "ngage.report" not in sys.modules
print(network._repr_html_().count("<svg") > 0)
"""


def test_a_fresh_process_finds_the_renderer_even_for_a_subclass():
    command = [sys.executable, "-c", SCRIPT, ROOT / "tests" / "stored" / "run-1"]
    assert subprocess.check_output(command, text=True).strip() == "True"
