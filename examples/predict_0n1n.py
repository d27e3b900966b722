"""Evolve a predictor of 0^n1^n, watch it count, and find out how it does so."""

import ngage
from cfl.mechanisms import draw_predictor, explain

result = ngage.evolve("scn", task="0n1n", seed=1)
result.network.save("best.json")
print(f"{result.network.topology}: {result.assessment.summary}")

network = ngage.Network.load("best.json")
symbols = [0, 0, 0, 0, 1, 1, 1, 1]
for symbol, [output] in zip(symbols, network.run([[symbol] for symbol in symbols]), strict=True):
    print(f"sees {symbol}, predicts {round(output)}" if symbol else "sees 0")

# While one symbol repeats, the network is a map of its state, and it counts by moving along it.
for symbol in (0, 1):
    for point in ngage.fixed_points(network, [symbol]):
        print(f"on {symbol}s: a fixed point at {point.state.round(2)}, of code {point.code}")
print("mechanism:", explain(network).mechanism)
draw_predictor(network, "dynamics.png", title="An evolved SCN")

assert result.solved
assert network.run([[symbol] for symbol in symbols])[4:, 0].round().tolist() == [1, 1, 1, 0]
