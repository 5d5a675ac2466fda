"""What every layer shares: boxes and targets, options, errors, notes and safe output."""
