"""Generates pages of nested boxes, which test layout."""

from random import Random

from generated_page import GeneratedPage, generate_marker

# Each group lists alternatives separated by `|`. A box gets one alternative from each of up to three groups.
LAYOUT_DECLARATION_GROUPS = [
    "display:flex|display:flex;flex-direction:column|display:flex;flex-wrap:wrap|display:inline-block|display:grid|"
    "display:grid;grid-template-columns:100px 1fr|display:grid;grid-template-columns:repeat(3,1fr)|display:table",
    "height:0|height:24px|height:60px|height:100%|max-height:40px|min-height:90px",
    "width:0|width:90px|width:50%|width:400px|max-width:200px|flex:1|flex:0 0 100%",
    "overflow:hidden|overflow:clip|overflow:hidden;white-space:nowrap",
    "background:#fff|background:#000|background:#024;color:#fff|background:linear-gradient(#000 50%,#fff 50%)",
    "position:relative|position:relative;top:-20px|position:absolute;inset:0|position:absolute;top:0|float:left|"
    "float:right|position:relative;z-index:-1",
    "padding:20px|margin:20px|margin-top:-20px|margin-left:auto|gap:20px|line-height:40px",
    "align-items:center|align-items:end|justify-content:center|justify-content:end|grid-column:span 2|grid-area:1/1",
    "display:grid;grid-auto-flow:column|display:grid;grid-auto-flow:column;grid-auto-columns:200px|"
    "display:grid;grid-auto-rows:60px|display:grid;grid-template-columns:repeat(auto-fit,minmax(150px,1fr))|"
    "display:grid;grid-template:1fr 2fr/max-content 300px|display:grid;place-items:end|"
    "display:grid;grid-template-columns:[a] 300px [b] 300px;place-content:center|display:flex;flex-flow:column wrap|"
    "display:flex;flex-wrap:wrap-reverse|display:flex;flex-direction:row-reverse;justify-content:start|columns:2",
    "justify-self:end|align-self:end|grid-column:b|grid-row:2|order:-1|flex:0 0 70px|flex:0 3 400px|margin:auto|"
    "align-content:space-between",
]
# The edges of the clip make the position of a marker decide its visibility.
CLIP_STYLE = "position:relative;overflow:hidden;width:340px;height:130px"


def generate_box(random: Random, max_depth: int) -> str:
    groups = random.sample(LAYOUT_DECLARATION_GROUPS, random.randint(0, 3))
    style = ";".join(random.choice(group.split("|")) for group in groups)
    child_count = random.randint(0, 3 if max_depth else 0)
    content = "".join(generate_box(random, max_depth - 1) for _ in range(child_count))
    return f'<div style="{style}">{content or generate_marker(random)}</div>'


def generate_nested_page(random: Random) -> GeneratedPage:
    boxes = generate_box(random, 2) + generate_box(random, 2)
    return GeneratedPage(
        f'<!doctype html><body style="font:16px Arial"><h1>Notes</h1><div style="{CLIP_STYLE}">{boxes}</div>'
    )
