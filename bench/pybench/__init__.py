"""Measures one contender of `bench/run python`, in an interpreter that has keyless and its peers."""
