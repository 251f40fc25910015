"""Tasks and terms that users write in NumPy: what their functions see, and how they run."""
