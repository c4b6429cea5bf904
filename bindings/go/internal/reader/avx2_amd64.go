package reader

// #cgo CFLAGS: -DREADER_WITH_AVX2
import "C"

import _ "keyless.example/keyless/internal/avx2" // reader.c calls it if the CPU has AVX2
