"""Draws results as one offline HTML page, with its figures and tables as files for a paper.

A result of kind `k` is drawn by `draw(result, page)` in the module `veilmeter.reporting.k`; see
`page.Page` for what a page can hold, and `figures` for the plots.
"""

from veilmeter.reporting.document import REPORT, write_report

__all__ = ["REPORT", "write_report"]
