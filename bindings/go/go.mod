module keyless.example/keyless

go 1.27
