"""Chooses rows, installs what they need, runs them, and reports their measurements."""
