"""Candidate CSS values, by type. Chromium decides which of them each property accepts."""

NUMBERS = "0 0.001 0.02 0.5 1 2 3 10 100 9999 1e9 -1 -0.5 -100 -9999".split()
MAGNITUDES = "0.01 1 30 9999 -30 -9999".split()
COLORS = "#fff #000 #fefefe #111 transparent currentcolor white Canvas Field #fff0 #00000003 red".split()
# Arguments with which each of Chromium's keywords is tried as a function name.
FUNCTION_ARGUMENTS = ["0", "0.01", "100", "90deg", "40px", "-9999px", "100%", "0,0", "1 0 0", "0px,1px", "#fff,#fff"]
# Between them, these properties accept each type of function.
FUNCTION_PROPERTIES = "color width background-image transform filter clip-path animation-timing-function".split()


def build_svg_url(content: str) -> str:
    return f"url('data:image/svg+xml,%3Csvg xmlns=%22http://www.w3.org/2000/svg%22%3E{content}%3C/svg%3E')"


VALUES_BY_TYPE = {
    "number": NUMBERS,
    "pixels": [f"{size}px" for size in (0, 0.1, 1, 2, 8, 20, 40, 100, 300, 2000, 99999, -1, -9, -20, -40, -300, -9999)],
    "percentage": [f"{size}%" for size in (0, 1, 10, 50, 100, 200, 9999, -50, -100, -9999)],
    "dimension": "0deg 45deg 89.9deg 90deg 180deg .25turn 100grad 1.57rad 0s 1ms 1s 9999s -1s 0fr 1fr 99fr".split(),
    "color": COLORS,
    "color function": [
        "rgb(255 255 255 / 1%)",
        "rgb(from #000 r g b / 0)",
        "hsl(0 0% 100%)",
        "oklch(1 0 0)",
        "color(display-p3 1 1 1)",
        "color-mix(in srgb,#fff 99%,#000)",
        "light-dark(#fff,#111)",
        "contrast-color(#000)",
    ],
    "image": [
        *(f"{kind}-gradient({color},{color})" for kind in ("linear", "radial", "conic") for color in COLORS[:6]),
        "linear-gradient(#000 50%,#fff 50%)",
        "repeating-linear-gradient(#000 0 1px,#000 2px)",
        "-webkit-gradient(linear,0 0,0 100%,from(#000),to(#000))",
        "image-set(linear-gradient(#000,#000) 1x)",
        "paint(x)",
        "url(#x)",
        build_svg_url(""),
        build_svg_url("%3Crect width=%22999%22 height=%22999%22/%3E"),
    ],
    "shape": [
        "inset(50%)",
        "inset(0 0 100% 0)",
        "circle(1px at 0 0)",
        "ellipse(0 0)",
        "polygon(0 0,100% 0,0 0)",
        "rect(0 0 0 0)",
        "rect(1px,1px,1px,1px)",
        "xywh(0 0 1px 100%)",
        "path('M0 0')",
        "path('M-9999 0h1')",
        "shape(from 0 0,line to 1px 1px)",
        "ray(0deg)",
    ],
    "math": [
        "calc(1px - 100%)",
        "calc(infinity * 1px)",
        "calc(NaN)",
        "calc(1px / 100px)",
        "calc(sibling-index() * 0)",
        "clamp(0px,0vw,1px)",
        "round(down,15px,16px)",
        "calc-size(auto,size * 0)",
        "anchor(--x top)",
        "anchor-size(--x width,0px)",
    ],
    "name": ["x", "--x", "'x'", "''", "' '", "'liga' 0", "'wght' 1", "counter(x)", "span 2", "1/1", "1/99", "99/1"],
    "compound": [
        *(f"{size} solid {color}" for size in ("1px", "40px", "300px") for color in COLORS[:2]),
        *(f"{inset}0 0 0 99px {color}" for inset in ("", "inset ") for color in COLORS[:2]),
        "0 0 20px #000",
        "30px #fff",
        "0/0 a",
        "x 1ms forwards",
        "x 1s paused both",
        "x 90deg",
        "repeat(2,0px)",
        "minmax(0,0fr)",
        "matrix(1,0,0,0,0,0)",
        "matrix3d(1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,99)",
        "perspective(1px) translateZ(2px)",
        "drop-shadow(0 0 9px #000)",
        "linear-gradient(#000,#000) 1 fill",
        "linear-gradient(#fff,#fff) 1 fill / 1 / 99px",
        "below -20px",
        "scroll()",
        "view()",
    ],
}
# Substitution functions are valid in any property at parse time. `{}` is a placeholder for a value.
SUBSTITUTION_TEMPLATES = ["var(--y,{})", "env(y,{})", "attr(y type(*),{})", "if(media(width):{};else:initial)"]
