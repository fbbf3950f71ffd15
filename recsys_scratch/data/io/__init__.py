"""Turning files into tables."""
