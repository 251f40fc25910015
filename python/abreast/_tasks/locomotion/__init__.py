"""The locomotion task's Python side: task files, what they leave out, and users' own terms."""
