"""What every package needs: checks on arguments, errors, optional dependencies and safe writes."""
