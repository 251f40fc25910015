"""Pictures of robots. MuJoCo draws a copy of the state, and never steps it."""
