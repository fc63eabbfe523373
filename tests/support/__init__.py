"""What tests and benchmarks share: the program under test, origins and a client."""
