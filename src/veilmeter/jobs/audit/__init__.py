"""Checks any tool's output against its original.

`plan` pairs the files, and `job` audits each pair with `item`, in these steps:

1. The output is lined up with the original, and each target is judged in each frame (`judging`
   and `masks`), which gives a table of `judgements`. `over_time` corrects it along each track.
2. `search` looks in the output for targets that nobody knew of, by each kind's `rules`.
3. `certainty` tells targets from doubts, and `decisions` applies consent and dismissals.
4. `timeline` sums the table up, `verdict` decides, and `scope` says what that speaks for.

After a failure, `steps` and `commands` say what leads to a pass.
"""
