"""How files in folders belong together: naming rules, data sets and sets of faces."""
