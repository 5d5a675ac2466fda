"""Covers found or given targets, and writes footage that holds nothing else of the original."""
