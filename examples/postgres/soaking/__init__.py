"""The parts of `workloads --soak`."""
