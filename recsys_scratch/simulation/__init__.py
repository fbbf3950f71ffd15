"""DRN and its baselines, choosing lists on the simulated news site."""

from .running import AGENTS, Simulation, simulate

__all__ = ["AGENTS", "Simulation", "simulate"]
