"""One colour for each meaning, from the Okabe-Ito palette for colour-blind readers."""

from cachemeter.pricing.rates import TokenClass

BLUE = "#0072B2"
SKY = "#56B4E9"
GREEN = "#009E73"
YELLOW = "#F0E442"
ORANGE = "#E69F00"
VERMILION = "#D55E00"
PURPLE = "#CC79A7"
GREY = "#8C8C8C"

TOKEN_COLOURS = {
    TokenClass.UNCACHED: GREY,
    TokenClass.CACHE_READ: GREEN,
    TokenClass.CACHE_WRITE: ORANGE,
    TokenClass.CACHE_WRITE_LONG: VERMILION,
    TokenClass.OUTPUT: BLUE,
}
SERIES_COLOURS = [BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW, GREY]
LOSS_COLOUR = VERMILION
