//! Prints a page as Markdown: `cargo run -p porchlight-markdown --example convert -- FILE URL`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, file, url] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: convert FILE URL".into());
    };
    let html = String::from_utf8_lossy(&std::fs::read(file)?).into_owned();
    print!("{}", porchlight_markdown::convert(&html, &url.parse()?)?.document());
    Ok(())
}
