"""From columns in any two-valued coding to ±1 spins, with a note of everything assumed."""
