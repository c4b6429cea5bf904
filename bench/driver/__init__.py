"""Runs the contender programs in turn, and judges their figures against the targets."""
