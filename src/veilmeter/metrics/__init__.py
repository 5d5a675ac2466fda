"""The scores of a region: protection P, utility U and detail D."""
