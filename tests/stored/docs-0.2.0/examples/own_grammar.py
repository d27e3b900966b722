"""A grammar of your own: a cascade, whose every neuron sees the inputs and all before it."""

import ngage

CASCADE = """
Network -> body:Cascade {
    let x = input_neurons(task.inputs)
    let o = neurons(task.outputs, task.activation)
    inputs = x
    outputs = o
    connections += full_connect(x, body.inputs | o) | full_connect(body.outputs, o)
}

Extend: Cascade -> before:Cascade next:Unit [0.4] {
    inputs = before.inputs | next.inputs
    outputs = before.outputs | next.outputs
    connections += full_connect(before.outputs, next.inputs)
}

Begin: Cascade -> Unit [0.6]

Unit -> f:choice(tanh, relu) { let n = neurons(1, f); inputs = n; outputs = n }
"""

grammar = ngage.Grammar(CASCADE)
for network in ngage.sample(grammar, "parity4", count=3, seed=1):
    print("a random member:", network.topology)

result = ngage.evolve(grammar, "parity4", seed=1)
print(f"{result.ending}: {result.network.topology}")
