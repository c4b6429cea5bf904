"""A package, so that its module names cannot clash with those of the command line's tests."""
