//! Scriptable MCP servers and a registry on loopback, for the tests, the demo and the benchmark.
