"""The ids of the seals suite, without a namespace."""

ROBOTS = [
    f"{name}-v1" for name in ("Ant", "HalfCheetah", "Hopper", "Humanoid", "Swimmer", "Walker2d")
]
CLASSIC = ["CartPole-v0", "MountainCar-v0"]
TABULAR = [
    *("Branching-v0", "EarlyTermNeg-v0", "EarlyTermPos-v0", "InitShiftTest-v0"),
    *("InitShiftTrain-v0", "Random-v0", "RiskyPath-v0"),
    *(f"CliffWorld{size}{xy}-v0" for size in ("7x4", "15x6", "100x20") for xy in ("", "XY")),
]
DIAGNOSTIC = [*TABULAR, "LargestSum-v0", "NoisyObs-v0", "Parabola-v0", "ProcGoal-v0", "Sort-v0"]
EVERY = ROBOTS + CLASSIC + DIAGNOSTIC
