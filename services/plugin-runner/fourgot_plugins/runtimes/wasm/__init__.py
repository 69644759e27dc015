"""WebAssembly, in Extism."""
