"""Randomised trials: whether a rule works, from sessions that get it or not by a coin."""
