"""The figures of Bodén, Jacobsson and Ziemke, "Evolving context-free language predictors"."""

NETWORKS = ("srn", "scn")
SIGMAS = (1.0, 0.5, 0.1)

# Table 1: reliability, efficiency, generalization, best generalization.
TABLE_1 = {
    ("srn", 1.0): (95, 1513, 13.9, 28),
    ("scn", 1.0): (86, 1920, 12.3, 32),
    ("srn", 0.5): (95, 968, 14.9, 36),
    ("scn", 0.5): (78, 728, 13.5, 32),
    ("srn", 0.1): (31, 2661, 17.4, 38),
    ("scn", 0.1): (70, 2456, 14.6, 50),
}

# Section 2, where both are given as "around": reliability, and strings until success.
BPTT = {"srn": (50, 3000), "scn": (20, 5000)}

# The columns of Tables 3 and 4.
GROUPS = (("bptt", "srn"), ("bptt", "scn"), ("ea", "srn"), ("ea", "scn"))

# For each group, the percentage of main fixed points, and of all, with each code.
TABLE_3 = {
    "R2A2": ((0, 0), (0, 0), (0, 0), (0, 1)),
    "R2A1": ((0, 0), (0, 0), (0, 0), (0, 1)),
    "A2A2": ((96, 96), (26, 20), (84, 82), (39, 34)),
    "A2A1": ((0, 0), (58, 69), (6, 7), (53, 58)),
    "A1A1": ((0, 0), (2, 2), (8, 9), (6, 5)),
    "A1R1": ((0, 0), (0, 0), (0, 0), (0, 0)),
    "Ac": ((3, 3), (9, 6), (2, 3), (2, 1)),
    "Rc": ((0, 0), (4, 2), (0, 0), (0, 0)),
}
TABLE_4 = {
    "R2A2": ((100, 100), (62, 53), (84, 79), (29, 21)),
    "R2A1": ((0, 0), (23, 17), (6, 6), (43, 33)),
    "R2R1": ((0, 0), (0, 0), (0, 0), (2, 1)),
    "A2A2": ((0, 0), (0, 7), (0, 1), (0, 4)),
    "A2A1": ((0, 0), (0, 11), (0, 2), (12, 26)),
    "A2R1": ((0, 0), (0, 0), (0, 0), (5, 5)),
    "A1A1": ((0, 0), (2, 3), (9, 10), (9, 7)),
    "A1R1": ((0, 0), (0, 0), (0, 1), (1, 2)),
    "Ac": ((0, 0), (0, 0), (0, 0), (0, 0)),
    "Rc": ((0, 0), (13, 9), (0, 0), (0, 0)),
}

# Section 3: fixed points beyond one a system, in percent, for each group.
EXTRA_FIXED_POINTS = (0, 57, 6, 67)
