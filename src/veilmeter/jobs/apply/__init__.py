"""Covers faces or given boxes, and writes footage that holds nothing else of the original."""
