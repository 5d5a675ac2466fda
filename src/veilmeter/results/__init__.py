"""Result models and their statistics."""
