//! The dashboard: one page without scripts or outside assets. Each section is a function of the same view.

mod credit;
mod incidents;
mod pages;
mod score;
mod state;
mod traffic;

use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};

use super::Admin;
use crate::history::History;
use crate::monitor::{Board, Judgement};
use crate::relay::Route;

pub const STYLE: &str = concat!(include_str!("style.css"), include_str!("traffic.css"));
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 2'%3E%3Ccircle cx='1' cy='1' r='1' fill='%23e9a820'/%3E%3C/svg%3E";

struct View<'a> {
    board: &'a Board,
    history: &'a History,
    latest: Option<&'a Judgement>,
    now: Timestamp,
}

type Section = fn(&View<'_>) -> Markup;

const SECTIONS: [(&str, &str, Section); 7] = [
    ("incidents", "Incidents", incidents::incidents),
    ("traffic", "Agent traffic", traffic::traffic),
    ("priorities", "Problems that agents meet most", traffic::priorities),
    ("score", "Score over time", score::chart),
    ("changes", "What changed", incidents::changes),
    ("problems", "Known problems", pages::problems),
    ("pages", "Pages", pages::pages),
];

pub fn render(admin: &Admin, site: usize) -> String {
    let (route, board) = (&admin.routes[site], admin.boards.get(site));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (route.name) " · Porchlight" }
                link rel="stylesheet" href="/style.css";
                link rel="icon" href=(ICON);
            }
            body {
                header {
                    p.brand { "Porchlight" }
                    @if admin.routes.len() > 1 {
                        nav aria-label="Sites" {
                            @for other in admin.routes.iter() {
                                a href={ "/?site=" (other.name) } aria-current=[(other.name == route.name).then_some("page")] { (other.name) }
                            }
                        }
                    }
                }
                main {
                    @match board {
                        Some(board) => (sections(board, route)),
                        None => section.verdict.unknown {
                            h1 { "Checks are off" }
                            p { "The proxy runs with --no-observe, and only passes traffic through." }
                        },
                    }
                }
                footer {
                    @for (path, name) in [("api/report", "Report"), ("api/baseline", "Baseline"), ("api/history", "History"), ("metrics", "Metrics")] {
                        a href={ "/" (path) "?site=" (route.name) } { (name) }
                    }
                    span { "As of " (clock(Timestamp::now())) " · porchlight-proxy " (env!("CARGO_PKG_VERSION")) }
                }
            }
        }
    };
    board.map_or_else(|| page.0.clone(), |board| board.masked(&page.0))
}

fn sections(board: &Board, route: &Route) -> Markup {
    let (latest, history) = (board.latest.load_full(), board.journal.history());
    let view = View { board, history: &history, latest: latest.as_deref(), now: Timestamp::now() };
    html! {
        (state::state(&view, route))
        @for (id, title, section) in SECTIONS {
            section id=(id) { h2 { (title) } (section(&view)) }
        }
        @if route.markdown.is_some() {
            section id="proxy" { h2 { "The proxy's doing" } (credit::credit(&view)) }
        }
    }
}

fn clock(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

fn span(from: Timestamp, to: Timestamp) -> String {
    match to.duration_since(from).as_secs().max(0) {
        seconds @ ..90 => format!("{seconds} s"),
        seconds @ ..5400 => format!("{} min", (seconds + 30) / 60),
        seconds @ ..172_800 => format!("{} h", (seconds + 1800) / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

impl View<'_> {
    fn ago(&self, time: Timestamp) -> Markup {
        html! { time datetime={ (format!("{time:.0}")) } title=(clock(time)) { (span(time, self.now)) " ago" } }
    }
}
