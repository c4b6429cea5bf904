"""Tests of keyless.spark, on a cluster of two executors on this machine."""
