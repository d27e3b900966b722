"""Evolve a predictor of 0^n1^n, save it, and watch it count."""

import ngage

result = ngage.evolve("scn", task="0n1n", seed=1)
result.network.save("best.json")
print(f"{result.network.topology}: {result.assessment.summary}")

network = ngage.Network.load("best.json")
symbols = [0, 0, 0, 0, 1, 1, 1, 1]
for symbol, [output] in zip(symbols, network.run([[symbol] for symbol in symbols]), strict=True):
    print(f"sees {symbol}, predicts {round(output)}" if symbol else "sees 0")
