// Package avx2 is the copy of the look-ups that runs on a CPU with AVX2.
// It is a package of its own because cgo gives all of a package's C files the same flags.
package avx2

// #cgo CFLAGS: -std=c11 -O2 -g0 -march=x86-64-v3 -DREADER_AVX2_COPY
import "C"
