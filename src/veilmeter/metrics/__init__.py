"""The scores of a region: protection P, utility U and detail D."""

#: Goes up whenever the definition of D changes.
DETAIL_VERSION = 2
