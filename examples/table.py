"""Learn from a CSV file, and predict from another. The table is made up: a pendulum's period."""

import csv
import math
import random
from pathlib import Path

import ngage

GRAVITY = {"Earth": 9.81, "Mars": 3.71, "Moon": 1.62}

random.seed(1)
with Path("pendulums.csv").open("w", newline="") as file:
    writer = csv.writer(file)
    writer.writerow(["metres", "place", "seconds"])
    for _ in range(300):
        metres, place = random.uniform(0.1, 3), random.choice(list(GRAVITY))
        period = 2 * math.pi * math.sqrt(metres / GRAVITY[place])
        writer.writerow([f"{metres:.2f}", place, f"{random.gauss(period, 0.05):.2f}"])

result = ngage.evolve("modular", "pendulums.csv", target="seconds", generations=10, seed=1)
print(*result.notes, result.network.topology, result.assessment.summary, sep="\n")

Path("new.csv").write_text("place,metres\nEarth,1\nMoon,1\n")
earth, moon = ngage.predict(result.network, "new.csv").outputs
print(f"a metre swings in {earth:.1f} s on Earth, and in {moon:.1f} s on the Moon")

assert result.assessment.held_out > 0.99
assert math.isclose(earth, 2 * math.pi / math.sqrt(GRAVITY["Earth"]), rel_tol=0.1)
assert math.isclose(moon, 2 * math.pi / math.sqrt(GRAVITY["Moon"]), rel_tol=0.1)
