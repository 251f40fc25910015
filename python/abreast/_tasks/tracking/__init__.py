"""The task of following a motion clip, built from `Task` and described by a task file."""
