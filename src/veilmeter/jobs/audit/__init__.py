"""Checks any tool's output against its original."""
