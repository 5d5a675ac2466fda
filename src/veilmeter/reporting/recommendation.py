"""The recommendation that a report opens with."""

from veilmeter.reporting.page import Page, rich
from veilmeter.results.recommend import NOT_TESTED, Recommendation


def draw_recommendation(page: Page, advice: Recommendation) -> None:
    """Add the advice as a callout, never green: a test is only as good as its attackers."""
    command = [rich('<code class="command">{}</code>', advice.command)] if advice.command else []
    doubtful = not advice.identity_tested or advice.too_small or advice.whole_people
    page.callout(
        "Recommendation" + f" \N{MIDDLE DOT} {NOT_TESTED}" * (not advice.identity_tested),
        advice.headline,
        *advice.reasons,
        *command,
        tone="bad" if advice.setting is None else "warning" if doubtful else "neutral",
    )
