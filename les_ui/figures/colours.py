"""Blue and orange stay apart in every common kind of colour blindness. Nothing else uses them."""

NATURAL, ADVERSARIAL = "#2b86c9", "#e8820c"
NEUTRAL, DANGER = "#858b98", "#d6455d"
SERIES = (
    "#1a9e77",
    "#8a63d2",
    "#d6457f",
    "#9a9a16",
    "#7c8594",
    "#a5643c",
    "#2fb8b0",
    "#c44fd0",
    "#d9b310",
)
