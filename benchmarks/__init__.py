"""Speed and memory measurements. `python -m benchmarks [topic ...]` prints them."""
