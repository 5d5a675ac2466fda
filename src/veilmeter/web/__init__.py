"""What runs in a browser: one guard and one server, and the study and the review on them."""
