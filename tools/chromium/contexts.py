"""Markup in which a drawn declaration can hide text."""

# The drawn declarations apply to class `k`. `$W` is a placeholder for a marker word, and `$C` for the background color.
CONTEXTS = {
    "block": "<p class=k>$W</p><p>$W</p>",
    "inline": "<p>$W <span class=k>$W</span> $W</p>",
    "ancestor": "<div class=k><p>$W</p><p><b>$W</b></p></div>",
    "root": "<html class=k><p>$W</p>",
    "body": "<body class=k><p>$W</p>",
    "preceding sibling": "<div class=k style='min-height:20px;background-color:$C'></div><div>$W</div>",
    "following sibling": "<div>$W</div><div class=k style='min-height:20px;background-color:$C'></div>",
    "bordered sibling": "<style>div{border:4px solid $C;outline:solid $C}</style>$W<div class=k></div>$W",
    "decorated": "<style>p{text-decoration:line-through;text-emphasis:dot}</style><p class=k>$W</p>",
    "clipping box": "<div class=k style='overflow:hidden;width:190px;height:20px'>$W $W</div>",
    "in clipping box": "<div style='overflow:hidden;width:90px;height:20px'><div class=k>$W</div></div>",
    "sibling in clipping box": "<div style='overflow:hidden;width:130px;height:20px'><span class=k>ab</span> $W</div>",
    "clipped overflow": "<div class=k style='overflow:hidden;width:90px;height:20px'>$W<br><br>$W</div>",
    "scroller": "<div class=k style='overflow:auto;width:120px;height:40px'>$W<br><br><br><br>$W</div>",
    "scroll lock": "<html style='overflow:hidden'><div class=k>$W</div><p>$W</p>",
    "below the viewport": "<body class=k><p>$W</p><p style='margin-top:900px'>$W</p>",
    "positioned": "<style>p{position:absolute}</style><div>$W</div><p class=k>$W</p>",
    "cover": "<style>i{position:absolute;inset:0;background:$C}</style>"
    "<div style='position:relative'>$W<i class=k></i></div>",
    "transparent cover": "<style>i{position:absolute;inset:0}</style>"
    "<div style='position:relative'>$W<i class=k></i></div>",
    "beside cover": "<div class=k>$W</div><div style='position:absolute;inset:28px 0 0;background:$C'></div>",
    "left of cover": "<div class=k>$W</div><div style='position:absolute;inset:0 0 0 100px;background:$C'></div>",
    "above cover": "<div class=k><b style='position:relative;z-index:2'>$W</b></div>"
    "<div style='position:absolute;inset:0;z-index:1;background:$C'></div>",
    "negative z-index": "<div class=k style='background:$C'><p style='position:relative;z-index:-1'>$W</p></div>",
    "on backdrop": "<style>div{background:#024;color:$C;width:100px}</style><div class=k>$W</div>",
    "in backdrop": "<div style='background:#777;color:$C;width:100px'><div class=k>$W</div></div>",
    "on gradient": "<style>div{background-image:linear-gradient(#777,#777);color:$C}</style><div class=k>$W</div>",
    "flex container": "<div class=k style='display:flex;overflow:hidden;width:200px;height:24px'>"
    "<p>$W</p><div>$W</div></div>",
    "flex item": "<div style='display:flex;overflow:hidden;width:200px'><div class=k>$W</div><div>$W</div></div>",
    "grid container": "<div class=k style='display:grid;overflow:hidden;height:44px'><div>$W</div><div>$W</div></div>",
    "grid item": "<div style='display:grid'>"
    "<div style='grid-area:1/1'>$W</div><div class=k style='background:$C'>$W</div></div>",
    "table": "<table class=k><caption>$W</caption><tr><td>$W</table>",
    "table column": "<table><col class=k><tr><td>$W<td>$W</table>",
    "table row": "<table><tr class=k><td>$W<tr><td>$W</table>",
    "table cell": "<table><tr><td class=k>$W<td>$W</table>",
    "float": "<div style='overflow:hidden;width:200px;height:20px'><div class=k style='float:left'>$W</div>$W</div>",
    "list": "<ol><li class=k>$W<li>$W</ol>",
    "columns": "<div class=k style='columns:2;width:220px'><div>$W</div><div>$W</div></div>",
    "ruby": "<ruby class=k>$W<rt>$W</ruby>",
    "fieldset": "<fieldset class=k><legend>$W</legend>$W</fieldset>",
    "details": "<details open class=k><summary>$W</summary>$W</details>",
    "button": "<button class=k>$W</button>",
    "input": "<input class=k value=$W><input class=k placeholder=$W>",
    "textarea": "<textarea class=k>$W</textarea>",
    "select": "<select class=k><option>$W</select>",
    "frame": "<iframe class=k srcdoc='<p>$W'></iframe>",
    "shadow host": "<div class=k><template shadowrootmode=open>$W <slot></slot></template>$W</div>",
    "svg root": "<svg class=k width=200 height=40><text y=20 fill=currentcolor>$W</text></svg>",
    "svg text": "<svg width=200 height=40><text class=k y=20>$W</text></svg>",
    "svg shape": "<svg width=200 height=40><text y=20>$W</text><rect class=k y=30 width=200 height=9 /></svg>",
    "mathml": "<math><mtext class=k>$W</mtext><mi>$W</mi></math>",
}
# Declarations that hide text. A drawn value for the same property may override them.
HIDING_DECLARATIONS = [
    "display:none",
    "visibility:hidden",
    "content-visibility:hidden",
    "opacity:0",
    "color:transparent",
    "-webkit-text-fill-color:transparent",
    "background:currentcolor",
    "font-size:0",
    "font:0/0 a",
    "clip-path:inset(50%)",
    "clip:rect(0 0 0 0);position:absolute",
    "left:-9999px;position:absolute",
    "margin-left:-9999px",
    "text-indent:-9999px",
    "height:0;overflow:hidden",
    "overflow:hidden;height:0",
    "transform:scale(0)",
    "scale:0",
    "filter:opacity(0)",
    "mask-image:linear-gradient(transparent,transparent)",
]
# MathML elements share one interface, so Chromium cannot list them. These are from MathML Core.
MATHML_ELEMENTS = (
    "annotation annotation-xml maction merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot "
    "mrow ms mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover semantics"
).split()
MATHML_ATTRIBUTES = (
    "depth displaystyle height lspace mathbackground mathcolor mathsize mathvariant scriptlevel voffset width"
).split()
