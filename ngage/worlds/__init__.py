"""The bundled worlds. Each is written as a user's would be."""

BUNDLED = {
    "cartpole": "classics:CartPole",
    "pendulum": "classics:Pendulum",
    "acrobot": "classics:Acrobot",
    "mountain-car": "classics:MountainCar",
    "mountain-car-continuous": "classics:MountainCarContinuous",
    "double-pole": "double_pole:DoublePole",
    "double-pole-blind": "double_pole:Blind",
    "double-pole-gruau": "double_pole:Gruau",
    "swing-up": "swing_up:SwingUp",
}
