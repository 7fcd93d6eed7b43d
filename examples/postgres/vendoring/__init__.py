"""The parts of the `vendor` command."""
