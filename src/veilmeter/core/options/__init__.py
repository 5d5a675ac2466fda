"""Every option of every command, declared once. It loads nothing heavy, so `--help` is quick."""
