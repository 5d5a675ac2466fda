"""Every number that a finding rests on.

Levels are on the scale of 8 bits. A share is one of the box's middle, and a spread is a standard
deviation there. An agreement is `measures.agreement`, from 0 to 1.
"""

# The original

#: With no more spread, there was nothing to hide. A face at 1% brightness has more.
BLANK = 0.25
#: With no more spread, it is too flat to be compared with a cover that has a pattern.
FLAT = 1
#: A target whose mean is this close to black or white can lie within a fill's ripple.
DIM = 12

# Unchanged

#: The difference has less than this share of the original's spread.
UNCHANGED_SPREAD = 0.3
#: Levels by which a codec moves what nobody has touched; the same for a box of a few pixels.
CODEC_ERROR, SPECK_ERROR = 3, 2
#: In such a box, the difference may also be this share of the original's spread.
SPECK_UNCHANGED_SPREAD = 0.5
#: A faint target is still there if it has this share of its spread.
KEPT_SPREAD = 0.5
#: A slope is unchanged if the difference has less than this share of its square.
UNCHANGED_SLOPE = 0.25
#: The share of its sharp parts that is telling; the same on the smallest grid.
TELLING_SLOPES, TELLING_SLOPES_WHEN_SMALL = 0.15, 0.3

# Features

#: Agreement from which a face counts as there: about five blocks across it.
RECOGNISABLE = 0.62
#: The same on the smallest grid, where chance reaches higher.
RECOGNISABLE_WHEN_SMALL = 0.68
#: The same two within a solid fill.
RECOGNISABLE_IN_FILL, RECOGNISABLE_IN_SMALL_FILL = 0.55, 0.62
#: Agreement that shows a tie to the original, if no face.
RELATED = 0.45
#: Colour is stored at half the size, so in a small box its ripples agree this much more.
COLOUR_CHANCE = 0.2

# What a fill leaves

#: Levels by which a codec ripples a solid fill, and one over a dim target in dim surroundings.
RIPPLE, DIM_RIPPLE = 6, 1
#: The spread of that ripple in a black or white fill of a few pixels, which is all edge.
PURE_SPECK_RIPPLE = 12
#: The share that a fill holds if it is the cover, and if it is at least a part of it.
SOLID, PARTLY_SOLID = 0.85, 0.2
#: A true fill has this share of its area within a third of the ripple. A gradient does not.
EVEN_FILL = 0.7
#: A sample was left if it moved less than this share of the way to the fill, and these levels.
LEFT_SHARE, LEFT_LEVELS = 0.4, 24
#: A fill within these levels of what it hides, and with a smaller share, may be a mosaic's block.
MOSAIC_LEVELS, MOSAIC_SHARE = 24, 0.5
#: The share that tells wherever it lies, and that which tells where the eyes, nose and mouth are.
#: A fifth at one edge, about 0.06, links pictures that were taken together.
TELLING, LINKING = 0.12, 0.035

# What a fill holds

#: Spreads within a fill: any pattern at all; one that can hold shading; one that is no ripple.
UNEVEN, SHADED, COARSE = 0.1, 1, 2.5
#: Correlations with the original's shading: in a fill that is `SHADED`, and in any large one.
SHADING, CLEAR_SHADING = 0.6, 0.7
#: Levels between a fill and its target from which shading cannot be the codec's doing.
DISTINCT_FILL = 20
#: A fill within these levels of black or white is too pure for a mask, which lets light through.
PURE = 1
#: A black or white mask shows in a fill from these levels off pure, and lets this share through.
MASK_TINT, MASK_SHARE = 4, 0.13
#: A fill has its target's tone within these levels. It is no plain grey from this much colour.
OWN_TONE, COLOURFUL = 10, 5

# Other covers

#: Noise has this share of its spread in its finest grain.
GRAINY = 0.6
#: Its busyness varies by less than this share, and its levels are less skewed than this.
EVEN_NOISE, SKEWED = 0.25, 0.6
#: A smooth cover is made from the target within these levels of its colour, or from this
#: correlation with its shading.
SAME_COLOUR, SAME_SHAPE = 12, 0.5
