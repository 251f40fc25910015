"""Models and bare physics, and their comparison with MuJoCo."""
