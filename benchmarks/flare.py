"""FLaRe's languages (Butoi et al., 2025): `machines` at default options, an LSTM, and AALpy's RPNI.

python benchmarks/flare.py FOLDER [--who ngage rpni lstm] [--languages parity] [--seeds 10]
    [--strings 2000] [--noise 0.01]

FOLDER holds a folder for each language, as in github.com/rycolab/flare. Test sets guide nothing.
"""

import argparse
import operator
import signal
import tempfile
import time
from pathlib import Path

import numpy as np

import ngage
from cfl.machines.explanation import explain_machine
from cfl.next_symbol import tokens_of
from cfl.proof.product import prove_regular
from cfl.recognition.files import read_examples
from cfl.recognition.judges import Judge
from cfl.recognition.regular import Automaton
from timing import spread

SECONDS = 30
HOPELESS = 2  # seeds in a row from the first, none of them exact, after which the rest are skipped
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def _arithmetic(state, token):
    value, waiting = state
    if token.isdigit() and waiting in _OPERATIONS:
        return _OPERATIONS[waiting](value, int(token)) % 5, None
    if token.isdigit():
        return (0, "done") if (waiting, value) == ("=", int(token)) else None
    return (value, token) if waiting is None else None


def _cycle(state, token):
    if state != "done" and token in "<=>":
        return (state + "<=>".index(token) - 1) % 5
    return "done" if str(state) == token else None


def _dyck(state, token):
    if token[0] == "(":
        return state + token[1] if len(state) < 3 else None
    return state[:-1] if state[-1:] == token[1] else None


# From the paper's definitions: a start, a step that gives None for the dead state, and who accepts.
REGULAR = {
    "first": ("", lambda s, t: s or t, lambda s: s == "1"),
    "parity": (0, lambda s, t: s ^ int(t), bool),
    "even-pairs": ("", lambda s, t: (s or t)[0] + t, lambda s: s[:1] == s[1:]),
    "repeat-01": (0, lambda s, t: 1 - s if int(t) == s else None, lambda s: s == 0),
    "cycle-navigation": (0, _cycle, lambda s: s == "done"),
    "dyck-2-3": ("", _dyck, lambda s: s == ""),
    "modular-arithmetic-simple": ((0, "+"), _arithmetic, lambda s: s[1] == "done"),
}


def automaton(name, tokens):
    start, step, accepts = REGULAR[name]
    states, moves = [start], []
    for state in states:  # it grows as it is read
        targets = [None if state is None else step(state, token) for token in tokens]
        states += [one for one in dict.fromkeys(targets) if one not in states]
        moves.append([states.index(one) for one in targets])
    accepting = [state is not None and accepts(state) for state in states]
    return Automaton(tokens, np.array(moves), np.array(accepting))


class StackManipulation(Judge):
    """For a copy of FLaRe that lacks this test set."""

    tokens, shortest = ("#", "0", "1", "POP", "PUSH"), 1

    def draw(self, length, rng):
        stack = [*map(str, rng.integers(2, size=rng.integers(length // 2 + 1)))]
        string = stack.copy()
        while len(string) + len(stack) + 4 <= length:
            if stack and rng.random() < 0.5:
                string, stack = [*string, "POP"], stack[:-1]
            else:
                stack.append(str(rng.integers(2)))
                string += "PUSH", stack[-1]
        return *string, "#", *stack[::-1]

    def accepts(self, string):
        rest, stack = list(string[::-1]), []
        while rest and rest[-1].isdigit():
            stack.append(rest.pop())
        while rest and (token := rest.pop()) != "#":
            if token == "POP" and stack:
                stack.pop()
            elif token == "PUSH" and rest and rest[-1].isdigit():
                stack.append(rest.pop())
            else:
                return False
        return "#" in string and rest == stack


def test_set(folder):
    if (folder / "datasets/test").exists():
        return read_examples(folder / "datasets/test")
    judge = StackManipulation()
    assert all(judge.accepts(one.string) == one.label for one in read_examples(folder))
    return judge.examples(5_010, 500, np.random.default_rng(0))


def by_ngage(name, training, test, seeds):
    strings, labels = [one.string for one in test], np.array([one.label for one in test])
    scores, seconds, proved, known = [], [], 0, {}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "strings.txt")
        file.write_text("".join(f"{' '.join(s)}\t{label:d}\n" for s, label, _ in training), "utf-8")
        ngage.evolve("machines", file, seed=0, generations=1)  # start-up
        for seed in seeds:
            started = time.perf_counter()
            network = ngage.evolve("machines", file, seed=seed, time=SECONDS - 1).network
            seconds.append(time.perf_counter() - started)
            if (key := network.to_json()) not in known:
                known[key] = (ngage.predict(network, strings).outputs == labels).mean()
            scores.append(known[key])
            if name in REGULAR:
                judge = automaton(name, tokens_of(network))
                assert all(judge.accepts(one.string) == one.label for one in test)
                proved += prove_regular(network, judge, SECONDS).verdict == "proved"
            if len(scores) == HOPELESS and max(scores) < 1:
                break
    machine = explain_machine(network)
    memories = "".join(f", {memory.split()[0]}" for memory in machine.memories)
    exact = f"{scores.count(1)} of {len(scores)}" + f", {proved} proved" * (name in REGULAR)
    return exact, f"{np.mean(scores):.4f}", spread(seconds), f"{len(machine.states)}{memories}"


def by_rpni(_, training, test, seeds):
    from aalpy.learning_algs import run_RPNI

    def give_up(*_):
        raise TimeoutError

    data, started = sorted({one[:2] for one in training}), time.process_time()
    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        learned = run_RPNI(data, automaton_type="dfa", print_info=False)
    except TimeoutError:
        return "", f"over {SECONDS}"
    signal.setitimer(signal.ITIMER_PROF, 0)
    seconds, right = time.process_time() - started, 0
    for string, label, _ in test:
        state = learned.initial_state
        for token in string:
            state = state and state.transitions.get(token)
        right += bool(state and state.is_accepting) == label
    return f"{right / len(test):.4f}", f"{seconds:.2f}"


def by_lstm(_, training, test, seeds):
    from peers.lstm_recogniser import accuracy

    return (f"{accuracy(training, test, SECONDS):.4f}",)


def main():
    learners = {"ngage": by_ngage, "rpni": by_rpni, "lstm": by_lstm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--who", nargs="+", choices=learners, default=list(learners))
    parser.add_argument("--languages", nargs="+")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--strings", type=int, help="train on only the first so many")
    parser.add_argument("--noise", type=float, default=0, help="the share of labels to flip")
    given = parser.parse_args()
    others = sorted({path.parent.name for path in given.folder.glob("*/main.tok")} - {*REGULAR})
    for name in given.languages or [*REGULAR, *others]:
        training, test = (
            read_examples(given.folder / name)[: given.strings],
            test_set(given.folder / name),
        )
        flips = np.random.default_rng(0).random(len(training)) < given.noise
        training = [
            e._replace(label=e.label != flip)
            for e, flip in zip(training, flips.tolist(), strict=True)
        ]
        seeds = range(given.first_seed, given.first_seed + given.seeds)
        cells = [cell for who in given.who for cell in learners[who](name, training, test, seeds)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
