// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The style sheet. Each scale of shades runs from faint to strong, so it survives grey print. */
#include "user/render/html/style.h"

static const char page_style[] =
	":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1b2028;--dim:#59626f;"
	"--rule:#dde1e7;--link:#a4adba;--fail:#c0182b;--warn:#9a5b00;--info:#59626f;--flow:#1763c6;"
	"--s0:#eef1f4;--l1:#fae7c2;--l2:#f8cf8c;--l3:#f5a962;--l4:#c2481c;--l5:#7d0f1e;"
	"--r1:#dbe8fa;--r2:#b5d0f4;--r3:#84b0ea;--r4:#2a69c0;--r5:#143a75}\n"
	"@media screen and (prefers-color-scheme:dark){:root{--page:#111419;--card:#1a1f27;"
	"--ink:#e6e9ee;--dim:#9ba5b3;--rule:#2e3642;--link:#596575;--fail:#ff7b86;--warn:#f0b445;"
	"--info:#9ba5b3;--flow:#6cb0ff;--s0:#242b35;--l1:#3d3423;--l2:#5e4520;--l3:#8a5220;"
	"--l4:#f08c50;--l5:#ffb8bd;--r1:#22344e;--r2:#274673;--r3:#2f5da0;--r4:#6fa8f5;--r5:#c3dcff}}\n"
	/* The frame. */
	"*{box-sizing:border-box;print-color-adjust:exact}\n"
	"body{max-width:1120px;margin:0 auto;padding:20px 24px;background:var(--page);"
	"color:var(--ink);font:14px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}\n"
	"h1{font-size:24px;margin:0}h2{font-size:17px;margin:22px 0 8px}h3{font-size:15px;margin:0}\n"
	"p{margin:3px 0}figure{margin:0}footer{margin-top:24px}summary{cursor:pointer}\n"
	"header{display:flex;flex-wrap:wrap;gap:8px 24px;justify-content:space-between}\n"
	"dl{display:flex;flex-wrap:wrap;gap:4px 24px;margin:0}dl div{display:flex;"
	"flex-direction:column-reverse;justify-content:flex-end}\n"
	"dt{color:var(--dim);font-size:12px}dd{margin:0;font-size:20px;font-weight:600}\n"
	"nav{display:flex;flex-wrap:wrap;gap:0 18px;margin-top:8px;padding:6px 0;"
	"border-bottom:1px solid var(--rule)}nav a{color:var(--flow);text-decoration:none}\n"
	".dim{color:var(--dim);fill:var(--dim)}.wide{overflow-x:auto;max-width:100%}\n"
	".fail{--c:var(--fail)}.warn{--c:var(--warn)}.info{--c:var(--info)}.target{--c:var(--flow)}\n"
	".card,.finding{background:var(--card);border:1px solid var(--rule);border-radius:8px;"
	"padding:10px 14px;margin:0 0 8px;min-width:0}\n"
	".pair{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(440px,100%),1fr));gap:0 8px}\n"
	".legend{display:flex;flex-wrap:wrap;gap:4px 20px;color:var(--dim);font-size:12px;margin:6px 0}\n"
	".legend span{display:flex;flex-wrap:wrap;align-items:center}"
	".legend svg{width:34px;margin:0 6px 0 0}.legend i{font-style:normal;padding:1px 6px}\n"
	/* Findings and lists. */
	".finding{display:flex;flex-wrap:wrap;gap:0 12px;align-items:baseline;"
	"border-left:5px solid var(--c)}.finding>div{flex:1 1 260px;min-width:0}\n"
	".finding:target{outline:2px solid var(--c)}code{color:var(--dim);font-size:12px}\n"
	".badge{background:var(--c);color:var(--card);border-radius:10px;padding:1px 8px;"
	"font-size:12px;font-weight:700;text-decoration:none;white-space:nowrap}\n"
	".list{border-collapse:collapse;margin:8px 0;width:100%;font-size:13px;overflow-wrap:normal}\n"
	".list th,.list td{text-align:left;padding:3px 12px 3px 0;border-bottom:1px solid var(--rule)}\n"
	".list .n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
	".facts{border-collapse:collapse;margin:4px 0 0}.facts p{margin:0}.facts td{padding:1px 0}\n"
	".facts th{text-align:left;vertical-align:top;padding:1px 12px 1px 0;width:72px;white-space:nowrap}\n"
	".list tr{break-inside:avoid}.list .badge{margin-right:4px}.verdict{color:var(--c);font-weight:700}\n"
	".planes{display:grid;grid-template-columns:repeat(auto-fill,minmax(170px,1fr));gap:0 8px;"
	"margin-top:8px}.planes .card{padding:4px 8px}.planes small{display:block;color:var(--dim)}\n"
	".planes .fail,.planes .warn{border:2px solid var(--c)}\n"
	/* Drawings. */
	"svg{display:block;width:100%;margin:auto;font-size:12px}.chart{min-width:700px}\n"
	"text{fill:var(--ink);text-anchor:middle}.start{text-anchor:start}\n"
	".link{fill:none;stroke:var(--link);stroke-width:1.4}.unknown{stroke-dasharray:2 4}\n"
	".fault{stroke:var(--c);stroke-width:4}.fault.fail{stroke-dasharray:9 4}\n"
	".flow{fill:none;stroke:var(--flow)}.unseen{stroke-dasharray:3 5}\n"
	".arrow{fill:var(--flow);stroke:var(--card)}.rule{stroke:var(--rule)}.column{fill:var(--dim)}\n"
	".node rect{fill:var(--s0);stroke:var(--c,var(--link))}\n"
	".node:is(.fail,.warn,.info,.target) rect{stroke-width:3}\n"
	".node.fail rect,.tag rect,.bar rect{fill:var(--c)}"
	".node.fail text,.tag text{fill:var(--card);font-weight:700}.tag rect{stroke:var(--card)}\n"
	".note{font-size:11px;paint-order:stroke;stroke:var(--card);stroke-width:5;stroke-linejoin:round}\n"
	".bar.open rect{fill:none;stroke:var(--c);stroke-width:1.5}\n"
	/* Heat maps. */
	".maps{display:flex;flex-wrap:wrap;gap:8px 28px;margin:6px 0}\n"
	".heat{border-spacing:2px;font-size:12px;white-space:nowrap}"
	".heat caption{text-align:left;font-weight:600}\n"
	".heat th{font-weight:400;color:var(--dim);padding:0 3px}.heat tbody th{text-align:right}\n"
	".heat tbody td{text-align:center;padding:3px 5px;min-width:52px;border-radius:3px}\n"
	".named{color:var(--ink);font-weight:700}\n"
	".maps>:has(.few){flex:1 1 auto}.few{width:100%}.few tbody th{width:1%}\n"
	".many thead th,.blocks thead th{vertical-align:bottom}\n"
	".many thead span,.blocks thead span{writing-mode:vertical-rl;rotate:180deg;display:inline-block}\n"
	".blocks{border-spacing:1px;font-size:10px;line-height:11px}.blocks thead th{padding:0}\n"
	".blocks tbody td{padding:0;min-width:12px;max-width:12px;height:12px;border-radius:1px}\n"
	".l0,.r0{background:var(--s0)}.l1{background:var(--l1)}.l2{background:var(--l2)}"
	".l3{background:var(--l3)}.l4{background:var(--l4)}.l5{background:var(--l5)}\n"
	".r1{background:var(--r1)}.r2{background:var(--r2)}.r3{background:var(--r3)}"
	".r4{background:var(--r4)}.r5{background:var(--r5)}\n"
	".l1,.l2,.l3,.r1,.r2,.r3{color:var(--ink)}.l4,.l5,.r4,.r5{color:var(--card);font-weight:700}\n"
	"td.unknown,i.unknown{color:var(--dim);outline:1px dashed var(--link);outline-offset:-1px}\n";

void markup_begin_page(struct markup *to, const char *title)
{
	markup(to,
	       "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
	       "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	       "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
	       "<title>fabprobe: %s</title>\n<style>",
	       title);
	markup_verbatim(to, page_style);
	markup(to, "</style></head><body>\n");
}
