"""Exercises cut from the package's own source, and their checking and grading."""

from .practice import check_exercise, using_homework

__all__ = ["check_exercise", "using_homework"]
