"""Train robots on the CPU: MuJoCo's physics, one robot per SIMD lane."""
