"""Generates pages that apply known hiding declarations through selectors, at-rules, classes and invalid markup."""

import re
from pathlib import Path
from random import Random

from generated_page import GeneratedPage, generate_marker

DECLARATIONS = Path(__file__).with_name("styles.txt").read_text().splitlines()
KEYFRAMES = "@keyframes vanish{to{opacity:0}}@keyframes appear{from{opacity:0}to{opacity:1}}"
THEMES = [
    "",
    "",
    "body{background:#fff;color:#222;font:16px sans-serif}",
    "body{background:#111;color:#eee}",
    ":root{color-scheme:dark}",
]
# The attributes of the element under test, which SELECTORS refer to.
TARGET_ATTRIBUTES = 'class=k id=i data-n="a b"'
SELECTORS = [
    ".k",
    "#i",
    ".k.k",
    ".K",
    r".\6b",
    "[data-n]",
    "[data-n~=b]",
    "[data-n^=A i]",
    "[data-n$=a]",
    "body .k",
    "body>.k",
    "p+.k",
    "h1~.k",
    ".k:not(.z)",
    ".k:not([id])",
    ":is(.z,.k)",
    ":where(#i)",
    ".k:hover",
    ".k:first-child",
    ".k:nth-child(n+2)",
    ".k:nth-last-of-type(1)",
    ".k:has(b)",
    ":has(>.k)>#i",
    ".k:empty",
    ".k,.z:bogus",
    ".k,.z",
    ":is(.k,:bogus)",
    "*|*.k",
    ".k:lang(en)",
    ".k:dir(ltr)",
    ".k *",
    ".k::before",
    "html:not(.js) .k",
    ".k:defined",
    ":root .k:not(:focus)",
]
# `S` is a placeholder for a selector, and `D` for declarations.
RULE_TEMPLATES = [
    "S{D}",
    "S{D}",
    "S{D}",
    "S{D",
    "@media screen{S{D}}",
    "@media print{S{D}}",
    "@media (width>=900px){S{D}}",
    "@media (max-width:600px){S{D}}",
    "@media not all{S{D}}",
    "@supports (display:grid){S{D}}",
    "@supports not (color:red){S{D}}",
    "@layer a{S{D}}",
    "@layer a,b;@layer b{S{D}}@layer a{S{all:revert}}",
    "S{D}.k{all:revert}",
    "S{all:revert}S{D}",
    "html{S{D}}",
    "S{@media all{D}}",
    "S{&{D}}",
    "@scope (body){S{D}}",
    "/* S{D} */",
    "@bogus{S{D}}",
    "<!-- S{D} -->",
    "a{content:'}'}S{D}",
    "}S{D}",
    "S{color:;D}",
    "@container (min-width:1px){S{D}}",
]
# `A` is a placeholder for attributes, and `W` for a random word.
MARKUP_TEMPLATES = [
    "<div A>W</div>",
    "<p A>W</p>",
    "<p>W <span A>W</span> W</p>",
    "<section A><p><b>W</b></p></section>",
    "<h2 A>W</h2>",
    "<ul><li>W<li A>W<li>W</ul>",
    "<table><tr><td>W<td A>W</table>",
    "<table><tr A><td>W</tr><tr><td>W</table>",
    "<div A>W <span style='visibility:visible;font-size:16px;color:#c00'>W</span></div>",
    "<p A>W<p>W",
    "<span A><div>W</span>W</div>",
    "<b A>W<p>W</b>W</p>",
    "<table A>W<tr><td>W</table>",
    "<p A>W<div>W</div></p>",
    "<a href=/x A>W<a href=/y>W</a>",
    "<div A/>W</div>W",
    "<div style='display:flex'><div>W</div><div A>W</div></div>",
    "<div style='background:#024;color:#fff'><p A>W</p></div>",
    "<div style='position:relative;overflow:hidden'>W<div A>W</div></div>",
    "<details open><summary>W</summary><p A>W</p></details>",
    "<button A>W</button>",
    "<pre A>W\n  W</pre>",
    "<div><template shadowrootmode=open><p>W</p><slot></slot></template><p A>W</p></div>",
    "<x-y A>W</x-y>",
    "<div style='display:grid;grid-template-columns:1fr 1fr'><p>W</p><p A>W</p></div>",
    "<blockquote A><i>W</i></blockquote>",
]
HIDING_CLASS_PATTERN = re.compile(
    r"hid|invis|sr-only|none|opacity|white|light|dark|black|transparent|collapse|"
    r"modal|dropdown|[hw]-0|scale-0|fade|show|active|block|flex"
)


def generate_rule_and_attributes(random: Random) -> tuple[str, str]:
    """Applies random declarations to the element under test, through either a style rule or a `style` attribute."""
    declarations = random.choice(DECLARATIONS)
    if random.random() < 0.35:
        return "", f'{TARGET_ATTRIBUTES} style="{declarations}"'
    replacements = {"S": random.choice(SELECTORS), "D": declarations}
    return re.sub("[SD]", lambda match: replacements[match[0]], random.choice(RULE_TEMPLATES)), TARGET_ATTRIBUTES


def fill_template(random: Random, template: str, attributes: str) -> str:
    return re.sub("[AW]", lambda match: attributes if match[0] == "A" else generate_marker(random), template)


def build_document(random: Random, css: str, body: str) -> str:
    doctype = "<!doctype html>" if random.random() < 0.85 else ""
    head = f"<html lang=en><style>{KEYFRAMES}{random.choice(THEMES)}</style><style>{css}</style>"
    return f"{doctype}{head}<body><h1>Notes</h1><p>Opening words.</p>{body}<p>Closing words.</p>"


def generate_cascade_page(random: Random) -> GeneratedPage:
    css, attributes = generate_rule_and_attributes(random)
    body = fill_template(random, random.choice(MARKUP_TEMPLATES), attributes)
    return GeneratedPage(build_document(random, css, body), [css or attributes])


def generate_class_page(random: Random, stylesheet: str, class_names: list[str]) -> GeneratedPage:
    attributes = [f'class="{" ".join(random.sample(class_names, 2))}"' for _ in range(8)]
    body = "".join(fill_template(random, random.choice(MARKUP_TEMPLATES[:8]), attribute) for attribute in attributes)
    return GeneratedPage(build_document(random, stylesheet, body), attributes)


def find_hiding_classes(stylesheet: str) -> list[str]:
    """Returns the class names in `stylesheet` that are likely to affect the visibility of text."""
    class_names = {name.replace("\\", "") for name in re.findall(r"\.([a-z](?:[\w-]|\\.)*)", stylesheet)}
    return sorted(
        name
        for name in class_names
        if HIDING_CLASS_PATTERN.search(name) and not re.search("hover|focus|placeholder|border|ring|divide", name)
    )
