"""Training and evaluation, around the native learner."""
