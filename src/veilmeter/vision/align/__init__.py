"""Lines up any tool's output with its original, in space and in time.

`alignment.line_up` is the way in. It finds where the original's picture lies in the output
(`fitting`, which gives a `placement`), which original frame each output frame shows (`pairing`),
and then checks every pair of frames (`comparison`). All of them read a frame as a `picture`.
"""
