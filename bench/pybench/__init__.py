"""Measures one contender of the rows in rows/python.py."""
