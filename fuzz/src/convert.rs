//! An HTML page, through the Markdown converter.

use crate::files_in;
use crate::site::{body, corpus_sites};

pub fn run(input: &[u8]) {
    convert(input);
}

fn convert(input: &[u8]) -> Option<String> {
    let url = "https://shop.example/teas/".parse().unwrap();
    Some(porchlight_markdown::convert(&String::from_utf8_lossy(input), &url).ok()?.document())
}

pub fn seeds() -> Vec<Vec<u8>> {
    let pages = files_in("fixtures").into_iter().filter(|file| file.extension().is_some_and(|own| own == "html"));
    let in_corpus =
        corpus_sites().into_iter().flatten().map(|(_, route)| body(&route)).filter(|body| body.contains("<h1"));
    let blocks = "<h1>Tea</h1><table><tr><th colspan=2>A<tr><td rowspan=2>1<td><ul><li>b</ul></table><ol start=3><li><pre \
        class=language-sh><code>a `b`</code></pre></ol><dl><dt>A<dd><img src=a alt=b></dl><blockquote><del>$1<sup>50</sup>";
    let mut seeds: Vec<_> = pages.map(|file| std::fs::read(file).unwrap()).chain(in_corpus.map(Vec::from)).collect();
    seeds.dedup();
    seeds.push(blocks.into());
    seeds
}

#[test]
fn most_seeds_convert() {
    let seeds = seeds();
    assert!(2 * seeds.iter().filter_map(|seed| convert(seed)).count() > seeds.len());
}
