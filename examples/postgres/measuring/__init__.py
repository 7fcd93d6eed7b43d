"""The parts of `workloads` that time scenarios and report on them."""
