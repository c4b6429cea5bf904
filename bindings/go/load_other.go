//go:build !unix

package keyless

import (
	"os"

	"keyless.example/keyless/internal/reader"
)

// load reads a file into memory that C may keep, and returns the function that frees it.
func load(path string) ([]byte, func() error, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	own, free := reader.Copy(data)
	return own, free, nil
}
